"""Turn a user's log, in a file, a frame or D4RL's arrays, into the fields of a `Dataset`."""
