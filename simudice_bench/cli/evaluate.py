"""`simudice-bench evaluate`"""

import math
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from simudice_bench.cli.environment import ENV_HELP, EnvArguments, Horizon, open_env
from simudice_bench.errors import BenchError
from simudice_bench.files import json_text


def evaluate(
    policy: Annotated[
        Path,
        typer.Argument(
            metavar="POLICY.npy", help="(S, A) or (H, S, A) probabilities, or (S,) actions."
        ),
    ],
    env: Annotated[str, typer.Option(help=ENV_HELP)],
    env_arguments: EnvArguments = None,
    horizon: Horizon = None,
    rollouts: Annotated[
        int | None,
        typer.Option(metavar="N", help="Sample N episodes, for an environment without a table."),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="For --rollouts.", show_default="0")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, at full precision.")] = False,
) -> None:
    """Score a policy that was trained anywhere, exactly."""
    import simudice_bench as sb
    from simudice_bench.data.policy_file import read_policy

    if seed is not None and rollouts is None:
        raise BenchError("An exact score takes no seed. Drop --seed, or add --rollouts N.")
    array, real = read_policy(policy), open_env(env, env_arguments)
    if rollouts is None:
        try:
            result = sb.evaluate(array, real, horizon)
        except BenchError as error:
            advice = str(error).replace("simudice_bench.rollout(policy, env)", "--rollouts N")
            raise BenchError(advice) from error
    else:
        result = sb.rollout(
            array, real, sb.check_integer("--rollouts", rollouts, 1), seed or 0, horizon
        )
    figures = {name: None if math.isnan(value) else value for name, value in asdict(result).items()}
    if as_json:
        print(json_text(figures), end="")
        return
    for name, value in figures.items():
        print(f"{name:<17}{'n/a' if value is None else format(value, 'z.7g')}")
