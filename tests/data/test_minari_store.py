"""Writing to the Minari store: whole or not at all, and usable by Minari alone."""

import shutil
import subprocess
import sys
from pathlib import Path

import minari
import numpy as np
import pytest

import simudice_bench as sb
from minari_support import played
from simudice_bench.data.minari import writer as minari_writer
from simudice_bench.data.minari.reader import read_minari
from simudice_bench.data.minari.store import stored_ids

pytestmark = pytest.mark.usefixtures("store")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

ID = "me/lakes/small-v0"
SMALL = {"env": "frozenlake-slippery", "episodes": 6, "training_episodes": 0}
STANDARD = "simudice/frozenlake/eps10-v0"

# Says when its episodes are on disk but their metadata is not, then waits for a line.
PAUSING_WRITER = f"""
import sys
import simudice_bench as sb
from simudice_bench.data.minari import writer as minari_writer

def pausing(*arguments, write=minari_writer._write_episodes):
    write(*arguments)
    print("midway", flush=True)
    sys.stdin.readline()

minari_writer._write_episodes = pausing
sb.generate_dataset({ID!r}, **{SMALL!r}, seed=1, overwrite=True)
"""


def generate(dataset_id=ID, **options):
    return sb.generate_dataset(dataset_id, **SMALL | options)


def run_python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def start_writer():
    writers = []

    def start():
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        writers.append(subprocess.Popen([sys.executable, "-c", PAUSING_WRITER], **pipes))
        assert writers[-1].stdout.readline() == "midway\n"
        return writers[-1]

    yield start
    for writer in writers:
        with writer:
            writer.kill()


def test_minari_works_without_our_package():
    generate(env="taxi-rainy")
    output = run_python(f"""
import sys
sys.modules["simudice_bench"] = None
import minari, numpy as np
from minari.cli import app

dataset = minari.load_dataset({ID!r})
env = dataset.recover_environment()
assert env.spec.max_episode_steps == 100
seeds = [each["seed"] for each in dataset.storage.get_episode_metadata(range(6))]
for seed, episode in zip(seeds, dataset.iterate_episodes(), strict=True):
    assert not episode.infos
    assert env.reset(seed=seed)[0] == episode.observations[0]
    logged = episode.observations[1:], episode.rewards, episode.terminations, episode.truncations
    assert [env.step(action)[:4] for action in episode.actions] == list(zip(*logged))
scores = minari.get_normalized_score(dataset, np.array([-100, 3.954575]))
np.testing.assert_allclose(scores, [0, 1], atol=1e-6)
app(["list", "local"], standalone_mode=False)
print("SHOW")
app(["show", {ID!r}], standalone_mode=False)
""")
    listing, shown = output.split("SHOW")
    assert "me/lakes" in listing
    assert "Taxi-v4" in shown


def test_minari_reads_the_right_types_and_can_add_episodes():
    data, theirs = generate(), minari.load_dataset(ID)
    first = theirs[0]
    columns = (
        first.observations,
        first.actions,
        first.rewards,
        first.terminations,
        first.truncations,
    )
    assert [column.dtype.name for column in columns] == [
        "int64",
        "int64",
        "float64",
        "bool",
        "bool",
    ]
    theirs.update_dataset_from_buffer(played(theirs.recover_environment(), 1))
    grown = sb.load_dataset(ID)
    assert grown.n_episodes == 7
    assert grown.select(np.arange(6)).checksum == data.checksum
    assert grown.origin.behavior is None


def test_a_dataset_is_replaced_only_when_asked():
    first = generate()
    with pytest.raises(sb.BenchError, match=r"already exists.*--overwrite"):
        generate(seed=1)
    assert sb.load_dataset(ID).checksum == first.checksum
    second = generate(seed=1, overwrite=True)
    assert sb.load_dataset(ID).checksum == read_minari(ID).checksum == second.checksum
    assert second.checksum != first.checksum


def test_of_two_writers_at_once_the_second_waits_and_keeps_the_firsts(start_writer, monkeypatch):
    writer = start_writer()
    assert minari.list_local_datasets() == {}

    def release_then_lock(path, lock=minari_writer.FileLock):
        with pytest.raises(TimeoutError):
            lock(path).acquire(timeout=0)
        print(file=writer.stdin, flush=True)
        return lock(path)

    monkeypatch.setattr(minari_writer, "FileLock", release_then_lock)
    with pytest.raises(sb.BenchError, match="already exists"):
        generate(seed=2)
    assert writer.wait() == 0
    assert read_minari(ID).checksum == sb.collect_dataset(**SMALL, seed=1).checksum


def test_a_kill_midway_keeps_the_old_dataset_and_blocks_nothing(start_writer):
    old = generate()
    writer = start_writer()
    writer.kill()
    writer.wait()
    assert list(minari.list_local_datasets()) == [ID]
    assert read_minari(ID).checksum == old.checksum
    assert generate(seed=3, overwrite=True).checksum == read_minari(ID).checksum


def test_an_interrupt_between_the_two_renames_keeps_the_old_dataset(monkeypatch):
    old, rename = generate(), Path.rename

    def interrupted(source, target):
        if source.name == "draft":
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        generate(seed=1, overwrite=True)
    assert sb.load_dataset(ID).checksum == old.checksum


@posix_only
def test_a_full_disk_is_an_os_error_and_leaves_the_store_as_it_was(store):
    old = generate()
    output = run_python(f"""
import resource, warnings
import simudice_bench as sb

sb.collect_dataset(**{SMALL!r})  # numba may write its cache
resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
try:
    sb.generate_dataset({ID!r}, **{SMALL!r}, seed=1, overwrite=True)
except OSError as error:
    print(error.strerror)
with warnings.catch_warnings(record=True) as caught:
    print(sb.load_dataset({STANDARD!r}).n_episodes, caught[0].message)
""")
    assert output.startswith("File too large\n1000 The standard datasets load, but")
    assert stored_ids() == [ID]
    assert read_minari(ID).checksum == old.checksum
    assert not list(store.rglob("draft"))


def test_standard_datasets_load_where_the_store_cannot_be_written(store):
    store.write_text("a file in the folder's place")
    with pytest.warns(UserWarning, match="MINARI_DATASETS_PATH"):
        assert sb.load_dataset(STANDARD).n_episodes == 1000


def test_standard_datasets_load_where_their_folder_is_taken(store):
    (store / STANDARD).mkdir(parents=True)
    (store / STANDARD / "notes.txt").write_text("mine")
    with pytest.warns(UserWarning, match="not a dataset"):
        assert sb.load_dataset(STANDARD).n_episodes == 1000
    assert (store / STANDARD / "notes.txt").read_text() == "mine"


def test_a_relative_store_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", "here")
    generate()
    assert (tmp_path / "here" / ID / "data" / "main_data.hdf5").exists()


@pytest.mark.parametrize(
    "dataset_id",
    [
        *("me/lake", "me/eps0.1-v0", "../out-v0", "/tmp/x-v0", "", "a/b-v0", "me/x-v01", None),
        *("data/x-v0", "me/data/x-v0", "me/" + "x" * 300 + "-v0", STANDARD, "me/x-v0\n"),
    ],
)
def test_a_bad_id_leaves_no_trace(store, dataset_id):
    with pytest.raises(sb.BenchError):
        generate(dataset_id, overwrite=True)
    assert not store.exists()


def test_datasets_and_namespaces_cannot_hide_each_other():
    generate("me/outer-v0/inner-v0")
    with pytest.raises(sb.BenchError, match="not a dataset"):
        generate("me/outer-v0", overwrite=True)
    with pytest.raises(sb.BenchError, match="cannot be a namespace"):
        generate("me/outer-v0/inner-v0/deeper-v0")
    assert list(minari.list_local_datasets()) == stored_ids() == ["me/outer-v0/inner-v0"]


def test_a_dataset_whose_data_was_deleted_can_be_made_again(store):
    generate()
    shutil.rmtree(store / ID / "data")
    assert generate().checksum == read_minari(ID).checksum
