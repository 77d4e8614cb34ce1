"""Puts each site's block where the IR says, and mends what an inserted block would break."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass

from accfort.diagnostics import Report
from accfort.expand import function_results, host_data, local_pointers, main_arrays, openmp
from accfort.expand.contiguous_views import Views
from accfort.expand.cuda import cudafor_names, launches, procedures
from accfort.expand.cuda.declarations import strip_attributes
from accfort.expand.cuda.deferred_shapes import redeclare_statics
from accfort.expand.cuda.host_forms import guard_device_data
from accfort.expand.editor import Editor
from accfort.expand.implicit_variables import mentions
from accfort.expand.site_block import SiteBlock
from accfort.expand.statement_blocks import StatementBlocks
from accfort.fortran.program import Program
from accfort.fortran.source.dialect import Dialect
from accfort.fortran.statements.host_places import host_places, host_units
from accfort.fortran.statements.units import Unit
from accfort.ir.dialects import acc, fir

_DO_LABEL = re.compile(r"^((?:\w+\s*:)?\s*do\s*)\d+", re.I)
_CONCURRENT = re.compile(r"(?:\w+\s*:)?\s*do[\s\d,]*concurrent\s*(?=\()", re.I)
_TYPED_INDEX = re.compile(_CONCURRENT.pattern + r"\(\s*integer\b.*?::", re.I)
_IF = re.compile(r"if\s*(?=\()", re.I)
_NESTING = re.compile(r"""'[^']*'|"[^"]*"|[()]""")
_API_WAIT = re.compile(r"acc_(wait|async_(wait|test))", re.I)
# CUDA Fortran is written for a compiler that has no limit on lines, and default widths in formats.
_NVFORTRAN_HABITS = ("-ffree-line-length-none", "-fdec-format-defaults")
_LARGEST_LABEL = 99999


@dataclass(frozen=True)
class HostSource:
    text: str
    options: tuple[str, ...]  # what gfortran needs for it


def rewrite(module: fir.Module, program: Program, dialect: Dialect, report: Report) -> HostSource:
    rewriter = _Rewriter(module, program, dialect, report)
    units = {unit.location: unit for unit in program.units}
    for unit in program.units:
        if unit.kind == "program":
            main_arrays.make_static(unit, rewriter.editor)
    if dialect.automatic:
        local_pointers.nullify(module, program.units, rewriter.editor)
    if dialect.cuda:
        cudafor_names.supply_names(rewriter.editor)
        procedures.rewrite_procedures(rewriter.editor, program)
    if dialect.cuda or program.uses_cuda_data():
        guard_device_data(rewriter.editor, program)
    blocks, places = StatementBlocks(rewriter.editor), host_units(program.units)
    Views(blocks, places, report).insert()
    exits = {unit: function_results.watch_result(unit, blocks) for unit in places}
    for unit in places:
        function_results.watch_assignments(unit, places[unit], program, blocks)
    blocks.open_all()
    for function in fir.functions(module, "host"):
        rewriter.place_all(function, units[function.location])
    for unit, statements in exits.items():
        for index in [*unit.returns, unit.end] if statements else []:
            rewriter.endings[index] += statements
    for index, statements in rewriter.endings.items():
        rewriter.before_leaving(index, statements)
    blocks.close_all()
    if dialect.offloads_openmp:
        openmp.refuse_target(rewriter.editor)
    if dialect.cuda:
        redeclare_statics(program, rewriter.editor)
        strip_attributes(rewriter.editor)
    # gfortran assumes that a callee keeps no argument's address, but a queued copy does.
    waits = any(site.waits for site in module.body.all(acc.Site))
    waits = waits or any(_API_WAIT.search(s.text.string) for s in program.source.statements)
    options = ("-fall-intrinsics", *["-fno-tree-pta"] * waits, *_NVFORTRAN_HABITS * dialect.cuda)
    return HostSource(rewriter.editor.text(), options)


class _Rewriter:
    def __init__(
        self, module: fir.Module, program: Program, dialect: Dialect, report: Report
    ) -> None:
        self.file = module.name
        self.program = program
        self.dialect = dialect
        self.report = report
        self.endings: dict[int, list[str]] = defaultdict(list)  # what precedes each way out
        self.shared_labels = program.do_loops_sharing_labels()
        self.editor = Editor(program.source, fixed_form=dialect.fixed_form)

    def place_all(self, function: fir.Function, unit: Unit) -> None:
        sites = function.body.all(acc.Site)
        enclosed = {i for site in sites if site.position == "around" for i in range(*site.source)}
        if enclosed and unit.first_executable:
            named = mentions(host_places(unit), enclosed)
            self.editor.insert_after(unit.first_executable - 1, named)
        for site in sites:
            block = SiteBlock(site, self.file, is_pure=unit.is_pure)
            if site.position == "instead":
                self.replace(block)
                if self.dialect.cuda:
                    launches.hide_region(self.editor, unit, *site.source)
            elif site.position == "launch":
                launches.place(self.editor, block, unit)
            elif site.position == "stub":
                self.editor.insert_before(site.source[0], block.statements())
            elif site.position == "around":
                self.editor.insert_before(site.source[1], host_data.surround(self.editor, block))
            elif site.position == "after":
                if not self.program.source.statements[site.source[0]].is_directive:
                    self.editor.replace(site.source[0], "continue", None)  # a call that it makes
                self.editor.insert_after(site.source[0], block.statements())
            elif site.host_operands:
                # Straight after the declarations, so as not to part an `!$omp` from its loop.
                self.editor.insert_after(site.source[0] - 1, block.statements())
            else:
                for index in site.source:
                    self.endings[index] += block.statements()

    def replace(self, block: SiteBlock) -> None:
        """The region stays, though it never runs, so that gfortran checks it."""
        editor = self.editor
        first, last = block.site.source
        editor.insert_before(first, ["if (.false.) then"])
        launch = block.statements()
        if self.dialect.openmp and openmp.drop_from(editor, first, last, self.report):
            launch = ["!$omp single", *launch, "!$omp end single"]
        editor.insert_after(last, ["end if", *launch])
        self.unshare(first, last)
        if any(_TYPED_INDEX.match(editor.current(index)[1]) for index in range(first, last)):
            for index in range(first, last + 1):  # gfortran 12 could not read the loop's body
                editor.replace(index, "continue", editor.current(index)[0])
        for index in range(first, last):
            label, text = editor.current(index)
            if start := _CONCURRENT.match(text):  # gfortran 12 knows no locality
                if (end := _closing(text, start.end())) < len(text):
                    editor.replace(index, text[:end], label)

    def unshare(self, first: int, last: int) -> None:
        """Gives the host's loops that end on the region's last statement a label of their own."""
        editor = self.editor
        for *loops, terminal in self.shared_labels:
            if terminal == last and (outer := [index for index in loops if index < first]):
                taken = {statement.label for statement in editor.source.statements}
                label = next(
                    n for n in range(_LARGEST_LABEL - last % 50000, 0, -1) if n not in taken
                )
                for index in outer:
                    do_label, text = editor.current(index)
                    editor.replace(index, _DO_LABEL.sub(rf"\g<1>{label}", text), do_label)
                editor.insert_after(last, ["continue"], label)

    def before_leaving(self, index: int, statements: list[str]) -> None:
        """A branch to a `return` or an `end` must pass through the statements too."""
        editor = self.editor
        label, text = editor.current(index)
        if start := _IF.match(text):
            end = _closing(text, start.end())
            editor.replace(index, f"{text[:end]} then", label)
            editor.insert_after(index, [*statements, text[end:], "end if"])
        elif label is None:
            editor.insert_before(index, statements)
        else:
            editor.insert_before(index, ["continue", *statements], label)
            editor.replace(index, text, None)


def _closing(text: str, start: int) -> int:
    """The position after the parenthesis that closes the one at `start`."""
    depth = 0
    for token in _NESTING.finditer(text, start):
        depth += (token[0] == "(") - (token[0] == ")")
        if not depth:
            return token.end()
    return len(text)
