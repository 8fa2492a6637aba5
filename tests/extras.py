"""Marks for tests that need an optional extra."""

import os
from importlib.util import find_spec

import pytest

# In CI a missing extra must fail, or these tests could stop running unnoticed.
needs_tianshou = pytest.mark.skipif(
    not os.environ.get("CI") and find_spec("tianshou") is None, reason="needs the tianshou extra"
)
needs_minigrid = pytest.mark.skipif(
    not os.environ.get("CI") and find_spec("minigrid") is None, reason="needs minigrid"
)
