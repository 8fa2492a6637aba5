"""Gymnasium environments: the named ones, and reading, checking and stepping any."""
