"""A Fortran input: its form, and its text as gfortran's parser would see it."""

from __future__ import annotations

import os
import re

from accfort.driver.command.request import Input
from accfort.driver.files import read_text
from accfort.driver.invocation import Invocation
from accfort.driver.processes import Result

# In capitals, each of these also asks for the preprocessor, as does .fpp.
_FIXED_SUFFIXES = (".f", ".for", ".ftn", ".fpp")
_FREE_SUFFIXES = (".f90", ".f95", ".f03", ".f08", ".cuf")
_FORTRAN_LANGUAGES = ("f77", "f77-cpp-input", "f95", "f95-cpp-input")
_CUDA_LANGUAGES = {".cuf": "f95", ".CUF": "f95-cpp-input"}  # suffixes that gfortran lacks
_OTHER_SOURCE_SUFFIXES = (".c", ".i", ".cc", ".cpp", ".cxx", ".c++", ".C", ".ii", ".s", ".S")

_MARKER = r'(?m)^# *\d+ "((?:\\.|[^"\\\n])*)"'
_CPP_WORDS = "if|ifdef|ifndef|elif|else|endif|define|undef|include|error|warning"


def is_fortran(given: Input) -> bool:
    suffix = os.path.splitext(given.path)[1]
    if given.language:
        return given.language in _FORTRAN_LANGUAGES
    known = suffix.lower() in _FIXED_SUFFIXES + _FREE_SUFFIXES
    return known and suffix in (suffix.lower(), suffix.upper())


def is_source(given: Input) -> bool:
    """Anything else is for the linker."""
    return is_fortran(given) or bool(given.language) or given.path.endswith(_OTHER_SOURCE_SUFFIXES)


def language_and_path(given: Input) -> list[str]:
    language = given.language or _CUDA_LANGUAGES.get(os.path.splitext(given.path)[1])
    return ["-x", language, given.path] if language else [given.path]


def line_marker(path: str) -> str:
    return f'# 1 "{_escaped(path)}"\n'


def marked_files(text: str) -> list[str]:
    """The files that line markers name, in order."""
    names = (re.sub(r"\\(.)", r"\1", name) for name in dict.fromkeys(re.findall(_MARKER, text)))
    return [as_path(name) for name in names if not name.startswith("<") and name[-1:] != "/"]


def as_path(name: str) -> str:
    return os.fsdecode(name.encode("latin-1"))


def _escaped(path: str) -> str:
    return os.fsencode(path).decode("latin-1").replace("\\", "\\\\").replace('"', '\\"')


class Source:
    def __init__(self, given: Input, invocation: Invocation) -> None:
        request = invocation.request
        suffix = os.path.splitext(given.path)[1]
        language = given.language or ""
        self._invocation = invocation
        self.given = given
        self.path = given.path
        self.written = read_text(given.path)
        self.is_cuda = request.on("cuda") or suffix in _CUDA_LANGUAGES

        fixed = language.startswith("f77") or suffix.lower() in _FIXED_SUFFIXES
        self.fixed_form = (request.last("form") or ("fixed" if fixed else "free")) == "fixed"
        columns = request.last("columns") or "72"
        self.fixed_line_length = (int(columns) or None) if columns.isdigit() else None

        by_name = suffix.isupper() or suffix == ".fpp"
        wants_cpp = language.endswith("-cpp-input") if language else by_name
        self.needs_cpp = request.on("cpp", default=wants_cpp) and not request.on("preprocessed")

        # The output of -E stands for the file that its first line names.
        first_line = self.written.partition("\n")[0] if request.on("preprocessed") else ""
        self.original = next(iter(marked_files(first_line)), self.path)
        self.folder = os.path.dirname(self.original) or "."

    @property
    def form_flag(self) -> str:
        return "-ffixed-form" if self.fixed_form else "-ffree-form"

    @property
    def cuda_flags(self) -> list[str]:
        """For the preprocessor."""
        return ["-D_CUDA", self.form_flag] if self.is_cuda else []

    def has_directives(self, text: str) -> bool:
        lowered = text.lower()
        if not self._invocation.request.openacc or not ("$acc" in lowered or "@acc" in lowered):
            return False
        return bool(re.search(rf"(?m){self._comment_start}[$@]acc", lowered))

    def with_sentinels_expanded(self, text: str) -> str:
        sentinels = ["acc"] * self.has_directives(text) + ["cuf"] * self.is_cuda
        if not sentinels:
            return text
        # In fixed form, the next column may hold a label or a continuation mark.
        end = "" if self.fixed_form else r"(?=[\s&]|$)"
        pattern = rf"(?im){self._comment_start}@(?:{'|'.join(sentinels)}){end}"
        return re.sub(pattern, lambda match: " " * len(match[0]), text)

    @property
    def _comment_start(self) -> str:
        start = r"(?:^|^\xef\xbb\xbf)"
        return rf"{start}(?:[c*]|[ \t]*!)" if self.fixed_form else rf"{start}[ \t]*!"

    def unindented(self) -> str | None:
        """The text with its preprocessor lines moved to column 1, if it has any elsewhere.

        nvfortran accepts those, so OpenACC programs have them; gfortran does not.
        """
        if not self.needs_cpp or not (self.is_cuda or self.has_directives(self.written)):
            return None
        not_continuation = "(?! {5}#)" if self.fixed_form else ""
        pattern = rf"(?m)^{not_continuation}[ \t]+(?=#[ \t]*(?:{_CPP_WORDS})\b)"
        text, count = re.subn(pattern, "", self.written)
        return text if count else None

    def preprocess(self, flags: list[str]) -> Result:
        invocation = self._invocation
        command = [*invocation.fortran_command(), *self.cuda_flags, *flags, "-E"]
        text = self.unindented()
        if text is None:
            return invocation.runner.capture([*command, *language_and_path(self.given)])
        data = (line_marker(self.path) + text).encode("latin-1")
        copy = invocation.workspace.new_file(os.path.basename(self.path), data)
        command += ["-iquote", self.folder, self.form_flag, "-x", "f95-cpp-input", copy]
        result = invocation.runner.capture(command)
        names = (_escaped(path).encode("latin-1") for path in (copy, self.path))
        result.output = result.output.replace(next(names), next(names))
        return result
