"""The experiments of the SimuDICE thesis, and controls for them."""
