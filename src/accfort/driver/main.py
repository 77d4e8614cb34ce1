"""The `accfort` command, which stands in for gfortran."""

from __future__ import annotations

import os
import signal
import sys

from accfort import __version__
from accfort.driver.command import arm_names
from accfort.driver.command.request import Input, Request, parse
from accfort.driver.failure import Failure, Interrupted
from accfort.driver.files import Workspace, discard, stem
from accfort.driver.invocation import Invocation
from accfort.driver.processes import NESTING_MARK, STOP_SIGNALS, Runner, shell_line, stop_children
from accfort.driver.source import is_source
from accfort.driver.toolchain import Runtime, find_gfortran, find_runtime
from accfort.driver.translate import translate

_SUFFIXES = {"compile": ".o", "assemble": ".s"}
_QUESTIONS = ("-print-", "--print-", "-dumpversion", "-dumpfullversion", "-dumpmachine", "--help=")


def main() -> int:
    workspace = Workspace()
    try:
        for number in STOP_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, _interrupt)
        try:
            _run(sys.argv[1:], workspace)
        except Exception as error:
            return _tell(error, "accfort")
        finally:
            workspace.remove()
    except Interrupted as interruption:
        workspace.remove()
        # Ending by the signal itself tells make and the shell to stop too.
        signal.signal(interruption.signal, signal.SIG_DFL)
        signal.raise_signal(interruption.signal)
        return 128 + interruption.signal
    return 0


def _interrupt(number: int, _frame: object) -> None:
    for other in STOP_SIGNALS:
        signal.signal(other, signal.SIG_IGN)
    # The compiler's thread cannot be stopped. It is to hold up nothing, and start no process.
    sys.setswitchinterval(1e-5)
    os.register_at_fork(before=signal.pause)
    stop_children()
    raise Interrupted(number)


def _tell(error: Exception, place: str) -> int:
    if isinstance(error, BrokenPipeError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python complains as it exits
        return 1
    if isinstance(error, Failure):
        failure = error
    elif isinstance(error, OSError) and error.strerror:
        failure = Failure(f"{error.filename or place}: {error.strerror}")
    else:
        if os.environ.get("ACCFORT_TRACEBACK") == "1":
            sys.excepthook(type(error), error, error.__traceback__)
        cause = f"{type(error).__name__}: {error}".splitlines()[0][:200]
        text = f"internal error ({cause}); please report it, with ACCFORT_TRACEBACK=1 set"
        failure = Failure(text, place=place)
    failure.tell()
    return failure.status


def _run(arguments: list[str], workspace: Workspace) -> None:
    request = parse(arguments)
    if request.on("help"):
        from accfort.driver.command.manual import help_text

        print(help_text(), end="", flush=True)
        return
    if NESTING_MARK in os.environ:
        raise Failure("accfort was run as its own gfortran; set ACCFORT_FC to the real one")
    gfortran = find_gfortran()
    runner = Runner(workspace, verbose=request.on("verbose"))
    quiet = Runner(workspace, verbose=False)
    if request.on("version"):
        banner = quiet.capture([gfortran, "--version"])
        banner.pass_on_errors()
        first_line = os.fsdecode(banner.output).partition("\n")[0]
        print(f"accfort {__version__}, with {first_line}", flush=True)
    elif request.on("link_flags"):
        from accfort.driver.link import foreign_link_flags

        print(shell_line(foreign_link_flags(_built_runtime(gfortran, quiet))), flush=True)
    elif _is_question(request):
        _ask_gfortran(request, gfortran, quiet)
    else:
        runtime = _built_runtime(gfortran, quiet)
        if runtime.setting("architecture") == "aarch64":
            arm_names.respell(request, runtime.setting("version"))
        _build(Invocation(request, workspace, runner, gfortran, runtime))


def _is_question(request: Request) -> bool:
    if request.on("query") or any(flag.startswith(_QUESTIONS) for flag in request.flags):
        return True
    return not request.inputs and not request.libraries


def _ask_gfortran(request: Request, gfortran: str, runner: Runner) -> None:
    if not request.link_line:
        raise Failure("no input files; see 'accfort --help'")
    if request.on("verbose"):
        print(f"accfort {__version__}, with {gfortran}", file=sys.stderr, flush=True)
    words = [item if isinstance(item, str) else item.path for item in request.link_line]
    goal = ["-c"] if request.goal == "compile" else []
    output = [word for path in request.every("output")[-1:] for word in ("-o", path)]
    runner.run([gfortran, *goal, *words, *output])


def _built_runtime(gfortran: str, runner: Runner) -> Runtime:
    runtime = find_runtime(gfortran)
    if not runtime.is_built:
        from accfort.driver.runtime_build import build_runtime

        build_runtime(runtime, gfortran, runner)
    return runtime


def _build(invocation: Invocation) -> None:
    request = invocation.request
    for given in request.inputs:
        if given.path == "-" and request.goal == "preprocess":
            given.language = given.language or "c"  # gfortran's choice too
    sources = [given for given in request.inputs if is_source(given)]
    _check_files(request, sources)
    objects: dict[Input, str] = {}
    status = 0
    for given in sources:
        output, name = _output_and_name(invocation, given, alone=len(sources) == 1)
        if given.path == "-":
            given.path = invocation.workspace.new_file("stdin", sys.stdin.buffer.read())
        try:
            translate(invocation, given, output, name)
            objects[given] = output
        except Exception as error:  # as gfortran does, go on to the other files
            status = _tell(error, given.path)
        finally:
            if given not in objects:
                discard(output)
    if status:
        raise Failure(status=status)
    if request.goal == "link":
        from accfort.driver.link import link  # reading ELF takes modules that are slow to load

        link(invocation, objects)


def _check_files(request: Request, sources: list[Input]) -> None:
    output = request.last("output")
    if output and len(sources) > 1 and request.goal not in ("link", "check"):
        raise Failure("'-o' names one file, but each of these sources makes its own")
    for given in request.inputs:
        if given.path == "-":
            if not given.language:
                raise Failure("standard input needs '-x' to name its language")
        elif not os.path.exists(given.path):
            raise Failure(f"{given.path}: No such file or directory")
        elif output and os.path.isfile(output) and os.path.samefile(given.path, output):
            raise Failure(f"'{given.path}' is both an input and the output")
        elif given not in sources and request.goal != "link" and not request.on("quiet"):
            print(f"accfort: warning: '{given.path}' is unused without a link", file=sys.stderr)


def _output_and_name(invocation: Invocation, given: Input, *, alone: bool) -> tuple[str, str]:
    """Where a source's result goes, and the name that its side files and make rule take."""
    request = invocation.request
    chosen = request.last("output")
    object_name = stem(given.path) + ".o"
    if request.goal == "link":
        name = chosen if chosen and alone else f"{chosen or 'a'}-{object_name}"
        return invocation.workspace.new_path(object_name), name
    if request.goal == "check":
        return "-", chosen or object_name
    if request.goal in _SUFFIXES:
        output = chosen or stem(given.path) + _SUFFIXES[request.goal]
        return output, output
    return (chosen, chosen) if chosen and chosen != "-" else ("-", object_name)
