"""Tracks: what a method is given, what it returns, and how that is scored and ranked."""
