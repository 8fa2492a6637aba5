"""Draw random MDPs from families, and log episodes in them.

A family is one module with `HORIZON`, `MIN_GAP` (the least by which a world's optimum must beat its
floor) and `draw(rng) -> World`. A seed must give the same world on every machine, so a family
draws only through `chance`, and keeps away from BLAS, `exp`, `log`, and powers or sums of floats.
"""
