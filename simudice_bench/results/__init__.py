"""This layer stores trials and ranks methods. It knows a track only by its scorecard."""
