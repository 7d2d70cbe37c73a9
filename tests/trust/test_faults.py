"""A full disk, a kill, an odd terminal or a closed pipe changes no exit code and loses nothing."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from gatekeeper.errors import InputError
from gatekeeper.system import files
from tests.trust.parties import says
from tests.trust.registers import LIGHT, patients, save

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and limits")

SPLIT = ("split", "real.csv", "--train", "train.csv", "--holdout", "holdout.csv")
CHECK = ("check", "real.csv", "release.csv", "--policy", "light.toml", "--no-report")
# Kills its whole process group at the nth change to the file system, or when the renaming starts.
KILLED = """
import itertools, os, signal, subprocess, sys
from pathlib import Path
from gatekeeper.system.files import staged_together
steps, wait = itertools.count(), subprocess.Popen.wait
def step(*_):
    if next(steps) == int(sys.argv[1]):
        os.killpg(0, signal.SIGKILL)
sys.addaudithook(lambda event, _: event.startswith(("os.r", "os.mk", "os.chmod")) and step())
subprocess.Popen.wait = lambda process: step() or wait(process)
with staged_together([Path("train.csv"), Path("holdout.csv")], private=True) as drafts:
    for draft in drafts:
        draft.write_text("people")
"""


@pytest.fixture(autouse=True)
def _tables(cli):
    save(patients(0), "real.csv")
    save(patients(1), "release.csv")
    Path("light.toml").write_text(LIGHT)


def parts():
    return [Path(name).exists() for name in ("train.csv", "holdout.csv")]


def python(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run([sys.executable, *map(str, arguments)], timeout=300, **options)


@pytest.mark.skipif(os.name == "posix" and os.geteuid() == 0, reason="root writes anywhere")
def test_split_leaves_neither_file_with_a_read_only_home(cli, home):
    says(cli(*CHECK), 0)
    home.chmod(0o500)
    says(cli(*SPLIT), 2, str(home))
    assert parts() == [False, False]


def test_split_leaves_neither_file_when_the_ledger_takes_no_entry(cli, home):
    says(cli(*CHECK), 0)
    (home / "ledger.sqlite-journal").symlink_to(home / "nowhere" / "journal")
    says(cli(*SPLIT), 2, "ledger.sqlite")
    assert parts() == [False, False]


def test_a_kill_at_any_step_leaves_both_parts_or_neither(tmp_path, monkeypatch):
    outcomes = []
    for step in range(7):
        (tmp_path / str(step)).mkdir()
        monkeypatch.chdir(tmp_path / str(step))
        # Its output ends only when the process that renames has ended too.
        assert python("-c", KILLED, step, start_new_session=True).returncode == -signal.SIGKILL
        outcomes.append(tuple(parts()))
    assert set(outcomes) == {(False, False), (True, True)}


def test_a_second_rename_that_fails_undoes_the_first(monkeypatch):
    def write():
        with files.staged_together([Path("train.csv"), Path("holdout.csv")]) as drafts:
            for draft in drafts:
                draft.write_text("people")
            monkeypatch.setattr(files, "_finish", lambda draft, _: drafts[1].unlink(True))

    with pytest.raises(InputError, match=r"holdout\.csv: cannot be written"):
        write()
    assert parts() == [False, False]


def test_the_folder_is_synced_after_a_rename(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(
        os, "fsync", lambda file: synced.append((os.fstat(file).st_ino, Path("new").exists()))
    )
    files.write_new(Path("new"), "text")
    assert synced == [(Path("new").stat().st_ino, False), (tmp_path.stat().st_ino, True)]


def test_a_failed_write_names_its_path():
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (64, limits[1]))
    try:
        with pytest.raises(InputError) as caught:
            files.write_new(Path("summary.md"), "text" * 100)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert str(caught.value).startswith("summary.md: cannot be written")
    assert not list(Path().glob(".unfinished-*"))


def test_junk_in_the_lock_stops_nothing(cli, home):
    says(cli(*CHECK), 0)
    (home / "lock").write_bytes(b"rubbish" * 100)
    says(cli(*CHECK), 0)


def test_a_latin_1_terminal_shows_the_verdict_and_no_warning():
    warning = "import warnings, gatekeeper.cli.main as m; m.gatekeeper.callback = "
    warning += "lambda: warnings.warn('of a library'); m.main()"
    Path("light.toml").write_text('name = "ε ≤ 1, 病院"' + LIGHT, encoding="utf-8")
    run = python("-c", warning, *CHECK, env=os.environ | {"PYTHONIOENCODING": "latin-1"})
    assert (run.returncode, b"epsilon <= 1, ??" in run.stdout) == (0, True)
    assert b"Traceback" not in run.stderr
    assert b"library" not in run.stderr


def test_a_closed_pipe_keeps_the_exit_code():
    Path("light.toml").write_text(LIGHT + '[approvals]\nroles = ["officer"]')
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:  # noqa: PTH123
        assert python("-m", "gatekeeper", *CHECK, stdout=closed, stderr=closed).returncode == 5
