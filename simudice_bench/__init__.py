"""An offline reinforcement learning benchmark with exact scores."""

import lazy_loader

__version__ = "0.3.0.dev0"

# The names are listed in __init__.pyi and imported on first use, so this import is instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
