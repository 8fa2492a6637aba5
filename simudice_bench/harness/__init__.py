"""The engine runs and stores the trials of any track. Start reading at `engine.run_trials`."""
