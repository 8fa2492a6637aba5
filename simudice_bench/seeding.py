"""Random streams derived from names."""

import hashlib

import numpy as np


def stream(*parts: str | int) -> np.random.Generator:
    """A generator that depends on `parts` alone.

    NumPy keeps only raw bits and `random()` stable across releases, so anything under a checksum
    draws with those.
    """
    return np.random.Generator(np.random.PCG64(named_seed(*parts)))


def named_seed(*parts: str | int) -> int:
    return int.from_bytes(hashlib.sha256("\0".join(map(str, parts)).encode()).digest()[:16])


def array_checksum(*arrays: np.ndarray) -> str:
    """SHA-256 of the arrays' shapes and little-endian contents."""
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(str(array.shape).encode())
        digest.update(np.ascontiguousarray(array, array.dtype.newbyteorder("<")).data)
    return digest.hexdigest()
