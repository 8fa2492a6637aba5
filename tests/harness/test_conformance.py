import pytest

import simudice_bench as sb

HEADER = """import numpy as np
CALLS = []
def act(data, rng):
    shape = [1] * data.n_actions, data.n_states
"""


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return rng.dirichlet(*shape)", [True, True, True, True]),
        ("return np.ones((data.n_states, data.n_actions))", [False, None, None, None]),
        ("return np.random.dirichlet(*shape)", [True, False, True, True]),
        ("return np.random.default_rng().dirichlet(*shape)", [True, False, True, True]),
        ("CALLS.append(1); return [len(CALLS) % 4] * data.n_states", [True] * 4),
        (
            "open('n', 'a').write('x'); open('n'); return rng.dirichlet(*shape)",
            [True, True, False, True],
        ),
        ("data.initial_states[1]; return rng.dirichlet(*shape)", [True, True, True, False]),
    ],
)
def test_each_fault_is_told_apart(here, body, expected):
    (here / "agent.py").write_text(f"{HEADER}    {body}\n")
    checks = sb.check_agent("agent.py:act")
    assert [check.passed for check in checks] == expected
    assert [bool(check.advice) for check in checks] == [each is False for each in expected]
