"""Runs other programs. Importing `subprocess` would cost as much as starting Python."""

from __future__ import annotations

import os
import re
import signal
import sys

from accfort.driver.failure import Failure
from accfort.driver.files import Workspace, read_bytes

# Set for the tools that we run, so that a loop back to accfort is noticed.
NESTING_MARK = "ACCFORT_RUNNING"

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

# Well under the kernel's limit for all arguments together.
_LONGEST_COMMAND = 100_000


class Result:
    def __init__(self, status: int, output: bytes, errors: bytes) -> None:
        self.status = status
        self.output = output
        self.errors = errors

    def pass_on_errors(self) -> None:
        """Shows what the program said, and fails if it did."""
        sys.stderr.buffer.write(self.errors)
        sys.stderr.flush()
        if self.status:
            raise Failure(status=self.status)


class Runner:
    def __init__(self, workspace: Workspace, *, verbose: bool) -> None:
        self._workspace = workspace
        self._verbose = verbose

    def run(self, command: list[str]) -> None:
        if status := self._wait_for(command, {}):
            raise Failure(status=status)

    def capture(self, command: list[str]) -> Result:
        output = self._workspace.new_path("output")
        errors = output + ".errors"
        status = self._wait_for(command, {1: output, 2: errors})
        return Result(status, read_bytes(output), read_bytes(errors))

    def _wait_for(self, command: list[str], streams: dict[int, str]) -> int:
        if self._verbose:
            print("accfort:", shell_line(command), file=sys.stderr, flush=True)
        if sum(map(len, command)) > _LONGEST_COMMAND:
            listing = os.fsencode(shell_line(command[1:]))
            command = [command[0], "@" + self._workspace.new_file("arguments", listing)]
        # A signal that came before the child's id is known would leave the child running.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            child = os.posix_spawn(
                command[0],
                command,
                {**os.environ, NESTING_MARK: "1"},
                file_actions=[
                    (os.POSIX_SPAWN_OPEN, stream, path, os.O_WRONLY | os.O_CREAT, 0o600)
                    for stream, path in streams.items()
                ],
                setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),  # Python ignores them
                setsigmask=mask,
            )
        except OSError as error:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            raise Failure(f"cannot run '{command[0]}': {error.strerror}") from None
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status < 0:
            raise Failure(f"'{command[0]}' was killed: {signal.strsignal(-status)}")
        return status


def stop_children() -> None:
    """Theirs too: gfortran does not pass a signal on to the compiler proper."""
    children = _children_of(os.getpid())
    for child in children:
        _stop(child)
    for child in children:
        try:
            os.waitpid(child, 0)
        except ChildProcessError:  # another thread was waiting for it
            continue


def _stop(process: int) -> None:
    try:
        os.kill(process, signal.SIGSTOP)  # so that it starts no more
        for child in _children_of(process):
            _stop(child)
        os.kill(process, signal.SIGTERM)  # on which gfortran removes its temporary files
        os.kill(process, signal.SIGCONT)
    except ProcessLookupError:  # it has just ended
        return


def _children_of(parent: int) -> list[int]:
    found = []
    for process in filter(str.isdigit, os.listdir("/proc")):
        try:
            _, parent_id, *_ = read_bytes(f"/proc/{process}/stat").rpartition(b")")[2].split()
        except (OSError, ValueError):
            continue
        found += [int(process)] * (int(parent_id) == parent)
    return found


def shell_line(words: list[str]) -> str:
    """Quoted so that both a shell and gcc's reader of response files get the words back."""
    return " ".join(re.sub(r"([^\w@%+=:,./-])", r"\\\1", word) or "''" for word in words)


def find_program(name: str) -> str | None:
    folders = [""] if "/" in name else os.get_exec_path()
    paths = (os.path.abspath(os.path.join(folder, name)) for folder in folders)
    return next((p for p in paths if os.path.isfile(p) and os.access(p, os.X_OK)), None)
