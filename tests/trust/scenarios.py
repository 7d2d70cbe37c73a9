"""Sign dossiers in forked processes, under stress. Prints each one's exit code."""

import itertools
import json
import multiprocessing
import os
import resource
import signal
import sqlite3
import sys
from pathlib import Path

from gatekeeper.errors import InputError
from tests.trust.parties import Party, make_dossier

FORK = multiprocessing.get_context("fork")
WRITES = {"os.mkdir", "os.rename", "os.chmod", "os.rmdir"}


def sign(folder, name="dossier", before=lambda: None):
    folder.mkdir(exist_ok=True)
    before()
    try:
        make_dossier(Party("home", folder), folder / name, Path(__file__))
    except (OSError, InputError):
        os._exit(2)
    os._exit(0)


def start(*arguments):
    process = FORK.Process(target=sign, args=arguments)
    process.start()
    return process


def finish(process):
    process.join()
    return process.exitcode


def at_step(step, act):
    """A step is a write to the file system, or a statement that changes the ledger."""
    steps, connect = itertools.count(), sqlite3.connect

    def advance():
        if next(steps) == step:
            act()

    def audit(event, arguments):
        if event in WRITES or (event == "open" and arguments[2] & os.O_CREAT):
            advance()

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        changes = ("CREATE TABLE", "INSERT", "COMMIT")
        connection.set_trace_callback(lambda sql: sql.startswith(changes) and advance())
        return connection

    sqlite3.connect = traced
    sys.addaudithook(audit)


def at_every_step(folder, act):
    """Until the step comes too late to make a difference."""
    for step in itertools.count():
        yield (code := finish(start(folder / str(step), "dossier", lambda s=step: at_step(s, act))))
        if code == 0:
            return


def race(folder):
    together = FORK.Barrier(8)
    return map(finish, [start(folder, f"dossier-{n}", together.wait) for n in range(8)])


def kill(folder):
    return at_every_step(folder, lambda: os.kill(os.getpid(), signal.SIGKILL))


def fill(folder):
    # From then on the system refuses to let any file grow, as on a full disk.
    return at_every_step(folder, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64)))


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    scenario, folder = {"race": race, "kill": kill, "fill": fill}[sys.argv[1]], Path(sys.argv[2])
    # Once here, so that the children inherit every import and template.
    make_dossier(Party("warm", folder), folder / "warm-up", Path(__file__))
    print(json.dumps(list(scenario(folder))))
