"""A temporary folder for real records that goes even if this process is killed.

A second process makes the folder and waits on a pipe. However this one ends, the pipe closes, and
the second one stops the programs that it was told of and removes the folder. It runs this very
file, which therefore imports nothing of Gatekeeper's.
"""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO


@dataclass(frozen=True)
class PrivateFolder:
    path: Path
    pipe: IO[bytes]

    def watch(self, process: int | None) -> None:
        """Name the program to stop with its children, or with None say that it has ended."""
        self.pipe.write(b"%d\n" % (process or 0))
        self.pipe.flush()


@contextmanager
def private_folder() -> Iterator[PrivateFolder]:
    command, pipe = [sys.executable, "-I", "-S", __file__, tempfile.gettempdir()], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True) as watchdog:
        assert watchdog.stdin is not None
        assert watchdog.stdout is not None
        if not (name := watchdog.stdout.readline().strip()):
            raise OSError(0, "A temporary folder cannot be made there", tempfile.gettempdir())
        yield PrivateFolder(Path(os.fsdecode(name)), watchdog.stdin)


def stop_with_children(process: int) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(process, signal.SIGTERM)
        else:
            os.killpg(process, signal.SIGKILL)


def _watch(parent: str) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a service manager sends it to every process
    with tempfile.TemporaryDirectory(prefix="gatekeeper-audit-", dir=parent) as folder:
        sys.stdout.buffer.write(os.fsencode(folder) + b"\n")
        sys.stdout.flush()
        if running := [0, *map(int, sys.stdin)][-1]:
            stop_with_children(running)


if __name__ == "__main__":
    _watch(sys.argv[1])
