"""Stored trials and their statistics."""
