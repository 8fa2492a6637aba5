"""Choosing among agents with nothing but the data, and estimating what the choice is worth."""
