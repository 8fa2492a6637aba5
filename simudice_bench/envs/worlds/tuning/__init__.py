"""These families make the `tuning` suite. No agent is ever ranked on them."""
