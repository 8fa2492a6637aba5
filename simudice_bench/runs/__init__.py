"""Whole jobs: trials through the engine, then the pages."""
