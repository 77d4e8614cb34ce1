"""A quick look at a source: its directives, includes and modules.

It decides the bypass, so it must not load the front end. A `use` that it sees wrongly costs
only time, but one that it misses would lose a module's metadata.
"""

from __future__ import annotations

import os
import re
import zlib

from accfort.driver.failure import Failure
from accfort.driver.files import find_file, read_bytes, read_text
from accfort.driver.invocation import Invocation
from accfort.driver.source import Source, as_path
from accfort.fortran.modfile.gzip_comment import read_comment

_NAME = r"([a-z][\w$]*)"
_INCLUDE = (
    r"""(?im)^[ \t]*(?:[!c*](?:\$|@acc|@cuf)[ \t]+)?include[ \t]*(?:'([^'\n]+)'|"([^"\n]+)")"""
)

# These match statements in lower case, each after a line feed, without comments or blanks.
_USE = rf"\n\d*use(?:,non_intrinsic)?(?:::)?{_NAME}(?=[,\n])"
_MODULE = rf"\n\d*module{_NAME}(?=\n)"
_SUBMODULE = rf"\n\d*submodule\({_NAME}(?::{_NAME})?\){_NAME}(?=\n)"
_TYPE = r"(?:integer|real|complex|logical|character|double|byte|type|class)[^\n=:]*?"
_PREFIXES = r"(?:pure|impure|elemental|(?:non_)?recursive|module)*"
_FUNCTION = rf"(?:{_TYPE}|{_TYPE}\([^\n]*\)\w*?)?function[a-z][\w$]*\([\w$,]*\)"
_SUBROUTINE = r"subroutine[a-z][\w$]*(?:\([\w$,*]*\))?"
_HEADING = (
    r"\n(?=.*(?:function|subroutine|module|blockdata))"
    rf"\d*(?:{_PREFIXES}(?:{_SUBROUTINE}|{_FUNCTION})(?:(?:result|bind)\(.*\))?"
    r"|(?:module(?!procedure)|blockdata)[\w$]*)(?=\n)"
)
_UNIT_END = r"\n\d*end(?:(?:program|subroutine|function|module|blockdata)[\w$]*)?(?=\n)"
_TARGET = r"[\W\d]*".join("target")  # it may be continued in the middle
_GZIP = 16


class Survey:
    def __init__(self, source: Source, text: str, invocation: Invocation) -> None:
        self.has_directives = False
        self.has_concurrent_loops = False
        self.may_have_openmp_target = False
        self._may_copy = False
        self.includes: list[str] = []
        self.written_modules: list[str] = []  # the paths that gfortran may write
        self._source = source
        self._invocation = invocation
        self._used: list[str] = []
        self._defined: list[str] = []
        self._unmatched_ends = 0
        pending = [(source.original, text)]
        while pending:
            pending += self._read(*pending.pop())

        folder = invocation.module_output
        for name in dict.fromkeys(self._defined):
            self.written_modules.append(name if folder == "." else os.path.join(folder, name))
        folders = invocation.module_folders(source.folder) + invocation.intrinsic_folders
        foreign = (name for name in dict.fromkeys(self._used) if name not in self._defined)
        self.used_modules = [path for name in foreign if (path := find_file(name, folders))]

    @property
    def needs_compiler(self) -> bool:
        if self._source.is_cuda:
            return True
        if self.has_concurrent_loops and self._invocation.request.on("stdpar"):
            return True
        if not self._invocation.request.openacc:
            return False
        return self.has_directives or any(read_comment(path) for path in self.used_modules)

    @property
    def may_copy_arguments(self) -> bool:
        """In line, where the runtime does not see it."""
        if not self._invocation.request.may_offload:
            return False
        return self._may_copy or any(map(_has_contiguous_dummy, self.used_modules))

    @property
    def has_main_program(self) -> bool:
        """It need have no `program` statement, but it has an end that no other heading matches."""
        return self._unmatched_ends > 0 and not any("@" in name for name in self._defined)

    def _read(self, file: str, text: str) -> list[tuple[str, str]]:
        """Returns the includes that have not been seen before, with their texts."""
        source = self._source
        _check_line_ends(file, text)
        self.has_directives |= source.has_directives(text)
        lowered = text.lower().removeprefix("\xef\xbb\xbf")
        joined = _join_fixed(lowered, source) if source.fixed_form else _join_free(lowered)
        statements = f"\n{joined}\n".translate(_WITHOUT_BLANKS)
        self.has_concurrent_loops |= "concurrent(" in statements
        self._may_copy |= "contiguous" in statements or _passes_components(statements)
        if "$omp" in lowered and self._invocation.request.offloads_openmp:
            said = "".join(re.findall(r"\$omp[ \t&]*(.*)", lowered))
            self.may_have_openmp_target |= bool(re.search(_TARGET, said))
        ends, headings = (len(re.findall(each, statements)) for each in (_UNIT_END, _HEADING))
        self._unmatched_ends += ends - headings
        self._used += [f"{name}.mod" for name in re.findall(_USE, statements)]
        for name in re.findall(_MODULE, statements):
            self._defined += [f"{name}.mod", f"{name}.smod"]
        if "submodule" in statements:
            for ancestor, parent, name in re.findall(_SUBMODULE, statements):
                self._used.append(f"{ancestor}@{parent}.smod" if parent else f"{ancestor}.smod")
                self._defined.append(f"{ancestor}@{name}.smod")

        texts = []
        for quoted in re.findall(_INCLUDE, text) if "include" in lowered else []:
            folders = self._invocation.include_folders(source.folder)
            path = find_file(as_path("".join(quoted)), folders)
            if path and path not in self.includes:
                self.includes.append(path)
                texts.append((path, read_text(path)))
        return texts


def _check_line_ends(file: str, text: str) -> None:
    """gfortran drops a carriage return, and so would read such lines as one."""
    for found in re.finditer(r"\r[ \t\r]*[^\s\x1a]", text) if "\r" in text else []:
        if text[text.rfind("\n", 0, found.start()) + 1 : found.start()].strip():
            line = text.count("\n", 0, found.start()) + 1
            raise Failure(
                "a line ends in a bare carriage return (CR), which gfortran does not take for a "
                "line end; save the file with LF or CRLF line ends",
                place=f"{file}:{line}:1",
            )


def _passes_components(statements: str) -> bool:
    """Whether an argument may be `a%x`, with `a` a section, or an array that this file declares."""
    if "%" not in statements:
        return False
    arrays = set()
    for declared in re.findall(r"\n(?:type|class)\(\w+\)(.*)", statements):
        arrays.update(re.findall(r"\w+" if "dimension(" in declared else r"\w+(?=\()", declared))
    owners = re.findall(r"(\b\w+|:[^()\n]*\))(?=(?:%\w+)+(?:\([^()\n]*\))?[,)])", statements)
    return any(owner in arrays or owner[0] == ":" for owner in owners)


def _has_contiguous_dummy(module_file: str) -> bool:
    try:
        text = zlib.decompress(read_bytes(module_file), zlib.MAX_WBITS | _GZIP)
    except zlib.error:  # gfortran will say what is wrong with it
        return False
    return bool(re.search(rb"CONTIGUOUS[A-Z_\s]*DUMMY", text))


_WITHOUT_BLANKS = str.maketrans(";", "\n", " \t\r\f")


def _join_free(text: str) -> str:
    # A `!` in a string also starts a comment here, but no statement of interest follows a
    # string on its line.
    text = re.sub(r"!(?:\$|@acc|@cuf)[ \t]", "", text)
    text = re.sub(r"!.*|\n#.*", "", text)
    return re.sub(r"&\s*\n[ \t]*&?", "", text)


def _join_fixed(text: str, source: Source) -> str:
    pieces = []
    for line in text.split("\n"):
        if line[1:3] in ("$ ", "$\t"):
            line = "  " + line[2:]
        if line[:1] in "c*!#" or not line.strip():
            continue
        label, tab, rest = line.partition("\t")
        if tab and len(label) < 6:
            line = label.ljust(5 if "1" <= rest[:1] <= "9" else 6) + rest
        if "!" in line[:5]:
            continue
        statement = line[6 : source.fixed_line_length].partition("!")[0]
        if line[5:6] not in " 0":
            pieces.append(statement)
        elif statement.strip():
            pieces.append("\n" + statement)
    return "".join(pieces)
