"""The families of the `tuning` suite. No agent is ever ranked on them."""
