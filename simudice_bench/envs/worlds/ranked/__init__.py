"""The families of the `worlds` suite. Nothing is ever tuned on them."""
