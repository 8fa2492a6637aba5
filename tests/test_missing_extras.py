import sys

import pytest

import simudice_bench as sb


@pytest.mark.parametrize(
    ("module", "extra", "call"),
    [
        ("pyarrow", "parquet", lambda: sb.Dataset.from_file("log.parquet")),
        ("distributed", "dask", lambda: sb.benchmark("bc", scheduler="not an address")),
        ("tianshou", "tianshou", lambda: sb.benchmark("tianshou-bc")),
    ],
)
def test_the_error_gives_the_command_that_installs_it(module, extra, call, here, monkeypatch):
    (here / "log.parquet").write_bytes(b"PAR1")
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(sb.BenchError, match=rf'pip install -e "\.\[{extra}\]"'):
        call()
