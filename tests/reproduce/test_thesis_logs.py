import pytest

import simudice_bench as sb
from simudice_bench.studies.thesis.experiments import ENVS
from simudice_bench.studies.thesis.logs import log_episodes


@pytest.mark.parametrize("env", ENVS)
def test_looking_moves_up_logs_what_gymnasium_would(env):
    stepped = sb.collect_dataset(env, epsilon=0.7, episodes=50, seed=3)
    assert log_episodes(env, 0.7, 50, 3).checksum == stepped.checksum
