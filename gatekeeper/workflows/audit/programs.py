"""Run a synthesizer as a program: on private files, with no shell, and for a limited time."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gatekeeper.errors import InputError
from gatekeeper.workflows.audit.private_folder import (
    PrivateFolder,
    private_folder,
    stop_with_children,
)

Files = Mapping[str, bytes]  # by path within the private folder

SCHEMA_FILE = "schema.toml"
WITHOUT_NETWORK = ("unshare", "--map-current-user", "--net", "--")
_PLACEHOLDER = re.compile(r"\{(input|output|rows|seed|schema)\}")
_SHELL_WORD = re.compile(r"\d?(<|>>?)(\{\w+\}|&\d)?|\|\|?|&&|;")


@dataclass(frozen=True)
class Program:
    name: str
    words: tuple[str, ...]
    is_offline: bool = False

    @classmethod
    def of_method(cls, method: str, *options: str) -> "Program":
        """A plugin runs apart too, so that one that hangs can be stopped."""
        places = [f"--{name}={{{name}}}" for name in ("output", "rows", "seed", "schema")]
        # -P keeps a folder named "gatekeeper" in the working directory from being imported.
        start = (sys.executable, "-P", "-m", "gatekeeper", "synthesize", "{input}")
        return cls(method, (*start, "--method", method, *places, *options))

    @classmethod
    def of_template(cls, template: str, allow_network: bool = False) -> "Program":
        try:
            words = shlex.split(template.replace("\\", "\\\\") if os.name == "nt" else template)
        except ValueError:
            raise InputError("--command: a quotation mark is not closed.") from None
        if "{output}" not in template:
            raise InputError("--command: put {output} where the program should write its table.")
        if any(map(_SHELL_WORD.fullmatch, words)) or re.match(r"\w+=", words[0]):
            raise InputError("--command: runs without a shell. Put `|`, `>` and `A=b` in a script.")
        # Options may hold a licence key, so the dossier gets only the program and its script.
        named = [words[0], *filter(os.path.isfile, words[1:2])]
        return cls(" ".join(Path(word).name for word in named), tuple(words), not allow_network)


@dataclass(frozen=True, repr=False)
class Task:
    """All that a program is given."""

    files: Files
    input: str
    output: str
    rows: int
    time_limit: float


@dataclass(frozen=True, repr=False)
class Output:
    seconds: float
    files: Files = field(default_factory=dict)
    failure: str = ""


def run_program(task: Task, job: tuple[Program, int]) -> Output:
    program, seed = job
    if program.is_offline:
        _require_isolation()
    if not shutil.which(program.words[0]):
        return Output(0, failure="It could not be started: there is no such program.")
    with private_folder() as private:
        folder = private.path
        unpack(task.files, folder)
        places = {"input": task.input, "output": task.output, "schema": SCHEMA_FILE}
        values = {key: str(folder / place) for key, place in places.items()}
        values |= {"rows": str(task.rows), "seed": str(seed)}
        words = [_PLACEHOLDER.sub(lambda match: values[match[1]], w) for w in program.words]
        start = time.perf_counter()
        prefix = WITHOUT_NETWORK if program.is_offline else ()
        failure = _failure_of([*prefix, *words], private, task.time_limit)
        seconds = time.perf_counter() - start
        try:
            files = {} if failure else pack(folder, task.output)
        except OSError as cause:  # a container may leave files that only its own user can read
            files, failure = {}, f"Its output cannot be read: {cause.strerror}."
    return Output(seconds, files, failure or ("" if files else "It wrote no table."))


def pack(folder: Path, name: str) -> Files:
    paths = (folder / name, *sorted((folder / name).rglob("*")))
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in paths if p.is_file()}


def unpack(files: Files, folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _require_isolation() -> None:
    with suppress(OSError):
        if subprocess.run([*WITHOUT_NETWORK, "true"], capture_output=True).returncode == 0:
            return
    raise InputError(
        "--command gives a program real records, and its network cannot be taken away here: that "
        "needs Linux, `unshare` and user namespaces. If you trust it, add --allow-network."
    )


def _failure_of(words: list[str], folder: PrivateFolder, time_limit: float) -> str:
    # It gets none of our keys, and what it prints is dropped, since it may print real rows.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("GATEKEEPER_")}
    environment |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder.path))
    environment["GATEKEEPER_HOME"] = str(folder.path / "home")  # a trial run is no release
    nowhere = subprocess.DEVNULL
    try:
        process = subprocess.Popen(
            words,
            stdin=nowhere,
            stdout=nowhere,
            stderr=nowhere,
            env=environment,
            start_new_session=True,
        )
    except OSError as cause:
        return f"It could not be started: {cause.strerror}."
    try:
        folder.watch(process.pid)
        code = process.wait(time_limit)
        return f"It ended with exit code {code}." if code else ""
    except subprocess.TimeoutExpired:
        return f"It was stopped at the time limit of {time_limit:g} seconds."
    finally:
        stop_with_children(process.pid)
        process.wait()
        folder.watch(None)
