"""The scale that turns a return into a score."""


def scale_return(expected_return: float, floor: float, optimum: float) -> float:
    """0 at or below the floor and 100 at the optimum."""
    share = (expected_return - floor) / (optimum - floor)
    # Rounding puts a policy that equals the floor at 0 exactly, not at 1e-14.
    return round(100 * min(1.0, max(0.0, share)), 9)
