"""Tables, policies and dynamic programming. Nothing here knows Gymnasium."""
