"""Read and write the Minari store."""
