"""Marks for tests that need an optional extra."""

import os
from importlib.util import find_spec

import pytest

# These are skipped without Tianshou, unless `-m neural` asks for them.
needs_tianshou = pytest.mark.neural
# In CI a missing package must fail, or these tests could stop running unnoticed.
needs_minigrid = pytest.mark.skipif(
    not os.environ.get("CI") and find_spec("minigrid") is None, reason="needs minigrid"
)
