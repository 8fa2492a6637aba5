"""A user's own logs, from a file, a frame or D4RL's arrays to the fields of a `Dataset`."""
