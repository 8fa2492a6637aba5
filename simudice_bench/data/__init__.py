"""Build, collect, store and export datasets."""
