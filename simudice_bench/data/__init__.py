"""Episodes: their arrays, their collection and the Minari store."""
