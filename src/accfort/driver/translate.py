"""Takes one source file as far as the request asks, short of linking."""

from __future__ import annotations

import os

from accfort.driver.command.request import Input, Request
from accfort.driver.failure import Failure
from accfort.driver.files import discard, write_output
from accfort.driver.invocation import Invocation
from accfort.driver.objects import stack_room
from accfort.driver.objects.sanitize import host_flags, use_checker_hooks, use_checker_stubs
from accfort.driver.processes import Result
from accfort.driver.source import Source, is_fortran, language_and_path
from accfort.driver.survey import Survey
from accfort.fortran.modfile.gzip_comment import read_comment, write_comment

_GFORTRAN_FLAGS = {
    "rules": [],
    "preprocess": ["-E"],
    "check": ["-fsyntax-only"],
    "assemble": ["-S"],
    "compile": ["-c"],
    "link": ["-c"],
}


def translate(invocation: Invocation, given: Input, output: str, name: str) -> None:
    """`name` is the output as the user thinks of it, which names the files made on the side."""
    request = invocation.request
    fortran = is_fortran(given)
    if not fortran and request.goal == "emit":
        raise Failure(f"'-emit=' needs Fortran, which '{given.path}' is not")
    if not fortran:
        command = [invocation.gfortran, "-isystem", invocation.runtime.modules, *request.flags]
        if request.goal == "link":
            command += _side_file_flags(request, name)
        command += request.listing_flags + _dependency_flags(request, name)
        invocation.runner.run(command + _file_arguments(request, given, output))
    elif request.goal == "rules":
        command = invocation.fortran_command() + request.dependency_flags
        command += Source(given, invocation).cuda_flags
        invocation.runner.run(command + _file_arguments(request, given, output))
    elif request.goal == "preprocess":
        _preprocess(invocation, Source(given, invocation), output, name)
    else:
        _compile(invocation, Source(given, invocation), output, name)


def _preprocess(invocation: Invocation, source: Source, output: str, name: str) -> None:
    request = invocation.request
    source.needs_cpp = True
    result = source.preprocess(["-cpp", *request.listing_flags])
    result.pass_on_errors()
    text = result.output.decode("latin-1")
    write_output(output, source.with_sentinels_expanded(text).encode("latin-1"))
    if request.on("depfile"):
        from accfort.driver.depfile import write_depfile

        write_depfile(invocation, source, text, Survey(source, text, invocation), name)


def _compile(invocation: Invocation, source: Source, output: str, name: str) -> None:
    request = invocation.request
    text, preprocessed = source.written, None
    if source.needs_cpp:
        preprocessed = source.preprocess(["-fno-working-directory"])
        text = preprocessed.output.decode("latin-1")
    survey = Survey(source, text, invocation)
    bypass = not (survey.needs_compiler or request.goal == "emit" or source.unindented())
    # In the bypass, gfortran preprocesses again, and repeats its warnings.
    if preprocessed and (preprocessed.status or not bypass):
        preprocessed.pass_on_errors()

    if request.goal == "emit":
        from accfort.driver.offload import emit_stage

        emit_stage(invocation, source, text, output)
        return

    if request.managed and request.goal == "assemble":
        raise Failure("'-S' cannot be used with managed memory; use '-c'")
    side_flags = _side_file_flags(request, name) + ["-fno-lto"] * request.managed
    side_flags += host_flags(invocation)
    target = None
    if bypass and survey.may_have_openmp_target:
        from accfort.driver import openmp_target

        target = openmp_target.first_target(invocation, source, text)
    frames = stack_room.report_path(request, side_flags)
    side_flags += ["-fstack-usage"] * bool(frames) + ["-fno-lto"] * bool(target)
    before = {path: _identity(path) for path in survey.written_modules}
    try:
        if bypass:
            comments = {}
            command = _plain_command(invocation, source, text, survey, preprocessed)
            invocation.runner.run([*command, *side_flags, *_goal_arguments(request, output)])
        else:
            from accfort.driver.offload import compile_with_directives

            path = None if request.goal == "check" else output
            comments = compile_with_directives(invocation, source, text, path, side_flags)
        if request.on("sanitize") and request.goal != "check":
            use_checker_stubs(invocation, output)
        if request.managed and request.goal != "check":
            from accfort.driver.objects.managed import use_managed_heap

            use_managed_heap(invocation, output)
        if request.on("sanitize") and request.goal != "check":
            use_checker_hooks(invocation, output)
        if any("underscor" in flag for flag in request.flags) and os.path.isfile(output):
            from accfort.driver.host_text import bind_stubs

            bind_stubs(invocation, output)
        if frames:
            stack_room.make_room(invocation, output, frames)
        if target and request.goal != "check":
            openmp_target.check_at_run_time(invocation, output, target)
        _write_comments(invocation, survey, comments)
    except BaseException:
        # A new module file without its metadata would be taken for a plain one.
        for path, identity in before.items():
            if _identity(path) != identity:
                discard(path)
            discard(path + "0")  # gfortran's draft
        raise
    finally:
        stack_room.discard_report(request, frames)
    if request.on("depfile"):
        from accfort.driver.depfile import write_depfile

        write_depfile(invocation, source, text, survey, name)


def _plain_command(
    invocation: Invocation, source: Source, text: str, survey: Survey, preprocessed: Result | None
) -> list[str]:
    """For a file with no device code. Only one in which gfortran copies arrays is parsed."""
    # -frecursive would put a main program's arrays on the stack, where they may not fit.
    recursive = not survey.has_main_program
    command = [*invocation.fortran_command(recursive=recursive), *language_and_path(source.given)]
    if invocation.request.goal == "check" or not survey.may_copy_arguments:
        return command
    asking = [word for word in command if word not in ("-w", "--no-warnings")]
    asking += ["-fsyntax-only", "-Wno-error", "-Warray-temporaries", "-fdiagnostics-show-option"]
    answer = invocation.runner.capture([*asking, "-fno-frontend-optimize"])
    if answer.status or b"array-temporaries" not in answer.errors:
        return command

    from accfort.driver import host_only, host_text

    if (rewritten := host_only.with_views(invocation, source, text)) is None:
        return command
    if preprocessed:
        preprocessed.pass_on_errors()
    return host_text.command_for(invocation, source, rewritten, [], recursive=recursive)


def _write_comments(invocation: Invocation, survey: Survey, comments: dict[str, bytes]) -> None:
    """gfortran leaves a module file alone if its interface is the same, old metadata and all."""
    for name in {*comments, *map(os.path.basename, survey.written_modules)}:
        path = os.path.join(invocation.module_output, name)
        if os.path.isfile(path) and read_comment(path) != comments.get(name):
            write_comment(path, comments.get(name))


def _identity(path: str) -> int | None:
    """gfortran replaces a module file by renaming a new one."""
    return os.stat(path).st_ino if os.path.exists(path) else None


def _file_arguments(request: Request, given: Input, output: str) -> list[str]:
    return [*language_and_path(given), *_goal_arguments(request, output)]


def _goal_arguments(request: Request, output: str) -> list[str]:
    named = request.goal != "check" and (output != "-" or request.goal == "assemble")
    return [*_GFORTRAN_FLAGS[request.goal], *["-o", output] * named]


def _side_file_flags(request: Request, name: str) -> list[str]:
    """Keeps the files of --coverage and the like, and their paths, out of the workspace."""
    if "-dumpbase" in request.flags or "-dumpdir" in request.flags or name == os.devnull:
        return []
    folder, base = os.path.split(name)
    return ["-dumpdir", os.path.join(folder, ""), "-dumpbase", os.path.splitext(base)[0]]


def _dependency_flags(request: Request, name: str) -> list[str]:
    if request.goal != "link" or not request.on("depfile"):
        return request.dependency_flags
    named = request.on("target") or request.on("quoted_target")
    defaults = ["-MF", os.path.splitext(name)[0] + ".d", *([] if named else ["-MQ", name])]
    return defaults + request.dependency_flags
