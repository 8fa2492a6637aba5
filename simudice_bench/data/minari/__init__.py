"""The Minari store."""
