"""Pick the Tianshou agents' learning rates, on data that no suite holds.

Run: python benchmarks/quality/tianshou_settings.py
"""

import time

import numpy as np

import simudice_bench as sb
from simudice_agents.tianshou_agents import BCQ, CQL, DQN

ENVS = ("taxi", "frozenlake", "cliffwalking")
SIZES = (20, 500)
LEARNING_RATES = (0.05, 0.1, 0.2, 0.4)
SEED = 1000  # the standard datasets use 0


def main() -> None:
    logs = {env: sb.collect_dataset(env, epsilon=0.4, episodes=500, seed=SEED) for env in ENVS}
    cases = [(env, logs[env].sample(size).anonymous()) for env in ENVS for size in SIZES]
    DQN(updates=1).fit(cases[0][1], np.random.default_rng(SEED))  # imports stay out of the timing
    print("Scores on", ", ".join(f"{env} x {data.n_episodes}" for env, data in cases))
    for kind in (DQN, BCQ, CQL):
        for rate in LEARNING_RATES:
            agent, start = kind(learning_rate=rate), time.process_time()
            scores = [
                sb.evaluate(agent.fit(data, np.random.default_rng(SEED)), env).score
                for env, data in cases
            ]
            seconds = (time.process_time() - start) / len(cases)
            print(
                f"{kind.__name__} learning_rate={rate:<4} mean {np.mean(scores):5.1f} "
                f"{np.round(scores)} {seconds:.2f} CPU s a fit",
                flush=True,
            )


if __name__ == "__main__":
    main()
