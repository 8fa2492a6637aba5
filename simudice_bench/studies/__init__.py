"""Reproductions of papers. Each is a grid of trials, a table of claims and figures."""
