"""Make the named Gymnasium environments, and read, check and step any."""
