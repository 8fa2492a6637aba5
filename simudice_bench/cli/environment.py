"""Declare the options that name an environment on the command line."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from simudice_bench.errors import BenchError

if TYPE_CHECKING:
    import gymnasium as gym

ENV_HELP = "A name such as taxi, a Gymnasium id, or module:Id-v0 for one that you register."
Env = Annotated[str | None, typer.Option(help=ENV_HELP)]
ScoringEnv = Annotated[
    str | None, typer.Option("--env", help=ENV_HELP, show_default="the dataset's stored one")
]
EnvArguments = Annotated[
    list[str] | None,
    typer.Option(
        "--env-arg",
        metavar="KEY=VALUE",
        help="""For the environment, as in 'desc=["SFH","FFG"]'. Repeat for more.""",
    ),
]
Horizon = Annotated[
    int | None, typer.Option(help="Steps in an episode.", show_default="its time limit, else 100")
]


def open_env_if_named(name: str | None, items: list[str] | None) -> "gym.Env | None":
    """Make the environment of `--env` with the items of `--env-arg`."""
    if name is None:
        if items:
            raise BenchError("--env-arg needs --env.")
        return None
    from simudice_bench.envs.environments import make_env
    from simudice_bench.methods.loading import search_working_folder
    from simudice_bench.methods.specs import parse_value

    if ":" in name:
        search_working_folder()
    arguments: dict[str, Any] = {}
    for item in items or ():
        key, _, text = (part.strip() for part in item.partition("="))
        if not key.isidentifier() or not text or key in arguments:
            raise BenchError(f"Cannot read --env-arg {item!r}. Give each KEY=VALUE once.")
        arguments[key] = parse_value(text)
    return make_env(name, **arguments)
