"""These families make the `worlds` suite. Nothing is ever tuned on them."""
