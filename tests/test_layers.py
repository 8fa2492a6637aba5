import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# A part may import only from the rows beneath its own.
LAYERS = [
    {"__main__"},
    {"cli"},
    {"reproduce", "studies"},
    {"runs", "logs"},
    {"report"},
    {"tracks"},
    {"harness"},
    {"results"},
    {"ope"},
    {"data"},
    {"envs"},
    {"mdp"},
    {
        "compilation",
        "errors",
        "files",
        "process",
        "progress",
        "limits",
        "seeding",
        "spreadsheet",
        "__version__",
    },
]
DEPTHS = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}


def used_parts(file):
    """The parts of simudice_bench that a file imports, or reaches through `sb.`."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        names = []
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "sb":
            yield node.attr
        yield from (name.split(".")[1] for name in names if name.startswith("simudice_bench."))


def home(public_name):
    stub = (ROOT / "simudice_bench/__init__.pyi").read_text()
    return re.search(rf"from \.(\w+)\S* import {public_name} ", stub)[1]


@pytest.mark.parametrize("part", sorted(DEPTHS.keys() - {"__version__"}))
def test_imports_run_one_way(part):
    package = ROOT / "simudice_bench"
    files = [*package.glob(f"{part}.py"), *package.glob(f"{part}/**/*.py")]
    assert files
    for file in files:
        if file.name != "starter_agent.py":
            used = {name if name in DEPTHS else home(name) for name in used_parts(file)}
            upward = {each for each in used if DEPTHS[each] <= DEPTHS[part]} - {part}
            assert not upward, file


def test_every_part_has_a_layer():
    parts = {
        path.stem for path in (ROOT / "simudice_bench").iterdir() if path.suffix in ("", ".py")
    }
    assert parts - {"__init__", "__pycache__"} == DEPTHS.keys() - {"__version__"}


def test_agents_cannot_reach_the_true_dynamics():
    allowed = {
        *("Dataset", "Episode", "EmpiricalModel", "empirical_model", "occupancy", "ope"),
        *("as_policy", "greedy_policy", "policy_from_callable", "compact", "compiled", "limits"),
        *("BenchError", "check_choice", "check_integer", "check_number", "require_tianshou"),
        *("network_inputs", "seeded_torch", "torch_device", "action_values"),
    }
    for file in (ROOT / "agents/simudice_agents").glob("*.py"):
        assert set(used_parts(file)) <= allowed, file
        assert ".origin" not in file.read_text("utf-8"), file
