"""Environments as tables, and what can be computed exactly from them."""
