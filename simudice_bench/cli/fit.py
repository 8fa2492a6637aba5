"""Define `simudice-bench fit`."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

import simudice_bench as sb
from simudice_bench.cli.importing import log_options, open_log, print_summary
from simudice_bench.cli.options import Agents, Overwrite, given_options, with_options
from simudice_bench.cli.terminal import print_table
from simudice_bench.errors import BenchError


@with_options(log_options)
def fit(
    source: Annotated[
        str, typer.Argument(metavar="DATASET_OR_FILE", help="A log file, or a dataset's id.")
    ],
    out: Annotated[
        Path | None, typer.Option(help="Write the policy: NAME.csv to read, NAME.npy to evaluate.")
    ] = None,
    agents: Agents = None,
    seed: Annotated[int, typer.Option(help="Splits the episodes in two.")] = 0,
    overwrite: Overwrite = False,
    **options: Any,
) -> None:
    """Find a policy for logged data, and estimate its return. No simulator is needed.

    Each agent is judged on episodes that it was not fitted on. By default they are the built-in
    tabular agents and `behavior`, which copies the logged actions.
    """
    from simudice_bench.data.policy_file import policy_path, policy_table, write_policy

    file = Path(source)
    if out is not None:
        if out.exists() and file.exists() and out.samefile(file):
            raise BenchError(f"--out {out} would replace the log itself. Use another name.")
        policy_path(out, overwrite)
    if file.is_file() or not re.search(r"-v\d+(\+\w+)?$", source):
        data, log = open_log(file, options)
        headings = log.state_columns, " | ".join(map(str, log.columns["action"]))
    else:
        data, headings = _open_dataset(source, options), ({}, "action")
    choice = sb.select(data, agents or None, seed)
    _print_choice(choice)
    if out is None:
        print("Add --out policy.csv to write the policy.")
        return
    table = policy_table(choice.policy, data, *headings)
    write_policy(policy_path(out, overwrite), choice.policy, table)
    visits, thin = (table.iloc[:, place - data.n_actions] for place in (-3, -1))
    print(
        f"Wrote {out}. The data is too thin to trust in {thin.sum():,} of its {len(table):,} rows, "
        f"where {visits[thin].sum() / visits.sum():.0%} of the logged steps were taken."
    )


def _open_dataset(dataset_id: str, options: dict[str, Any]) -> "sb.Dataset":
    if given_options(options).keys() - {"horizon"}:
        raise BenchError(f"{dataset_id} is a dataset, not a file. Drop the options for files.")
    data = sb.load_dataset(dataset_id)
    if options["horizon"] is not None:
        data = replace(data, horizon=options["horizon"])
    print_summary(dataset_id, data)
    return data


def _print_choice(choice: "sb.Choice") -> None:
    from simudice_bench.report.tables import Numeric, TextTable

    def span(low: float, high: float) -> str:
        return f"{choice.text(low)} to {choice.text(high)}"

    failed, rows = choice.table.error != "", []
    for row in choice.table[~failed].itertuples():
        name = f"{row.agent} (chosen)" if row.chosen else row.agent
        cells = (
            choice.text(row.expected_return),
            span(row.low, row.high),
            choice.text(row.in_sample),
        )
        rows.append([name, *map(Numeric, cells)])
    print()
    print_table(TextTable(["Agent", "Held-out return", "95% interval", "On its own data"], rows))
    for row in choice.table[failed].itertuples():
        print(f"{row.agent} failed: {row.error}")
    print()
    if (leader := choice.table.iloc[0]).expected_return > choice.expected_return:
        print(f"{leader.agent} does not lead by enough to rule out chance.")
    logged, behavior = map(choice.text, (choice.logged_return, choice.behavior.expected_return))
    print(
        f"Chosen: {choice.agent}. Estimated return {choice.text(choice.expected_return)} "
        f"(95% interval {span(choice.low, choice.high)}); logged return {logged}."
    )
    if behavior != logged:
        print(
            "Some logged episodes stop early. Over all "
            f"{choice.data.horizon:,} steps, the logged behaviour would earn about {behavior}."
        )
    print(choice.verdict)
