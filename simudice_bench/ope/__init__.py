"""Off-policy evaluation: a policy's return, and how sure it is, from a dataset alone.

Each estimator is called as `estimator(data, policy, gamma=0.99, horizon=None)`.
"""

from simudice_bench.ope.dice import bestdice, coindice, dualdice, dualdice_minimax, gendice
from simudice_bench.ope.estimators import ESTIMATORS, estimate
from simudice_bench.ope.fitted_q import doubly_robust, fitted_q, model_based
from simudice_bench.ope.importance import importance_sampling, weighted_importance_sampling
from simudice_bench.ope.minimax import solve_minimax
from simudice_bench.ope.neural import neural_dualdice
from simudice_bench.ope.result import Estimate
from simudice_bench.ope.state_ratios import dualdice_state, stationary_ratios
from simudice_bench.ope.truth import true_ratios, true_value

__all__ = [
    "ESTIMATORS",
    "Estimate",
    "bestdice",
    "coindice",
    "doubly_robust",
    "dualdice",
    "dualdice_minimax",
    "dualdice_state",
    "estimate",
    "fitted_q",
    "gendice",
    "importance_sampling",
    "model_based",
    "neural_dualdice",
    "solve_minimax",
    "stationary_ratios",
    "true_ratios",
    "true_value",
    "weighted_importance_sampling",
]
