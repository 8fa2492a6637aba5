import sys
import warnings
from types import SimpleNamespace

import pytest

from simudice_bench.cli import main


@pytest.fixture
def command(store, tmp_path, monkeypatch, capsys):
    """Run `simudice-bench` in this process, in an empty folder and with an empty store."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [each for each in sys.path if each])
    monkeypatch.setattr(warnings, "formatwarning", warnings.formatwarning)

    def run(line, *more, status=0):
        monkeypatch.setattr(sys, "argv", ["simudice-bench", *line.split(), *more])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        assert ended.value.code == status, out + err
        return SimpleNamespace(out=" ".join(out.split()), err=" ".join(err.split()))

    return run
