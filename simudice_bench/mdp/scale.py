"""The scales that make returns of different tasks comparable."""

import math


def scale_return(expected_return: float, floor: float, optimum: float) -> float:
    """Scale a return to 0 at or below the floor, and 100 at the optimum."""
    share = (expected_return - floor) / (optimum - floor)
    # Rounding puts a policy that equals the floor at 0 exactly, not at 1e-14.
    return round(100 * min(1.0, max(0.0, share)), 9)


def improvement(expected_return: float, behavior_return: float, optimum: float) -> float:
    """Scale to 0 at the behaviour and 1 at the optimum, unclipped; NaN if they are equal."""
    room = optimum - behavior_return
    if room <= 1e-9 * abs(optimum):
        return math.nan
    return round((expected_return - behavior_return) / room, 9)
