"""Fixtures that run the front end on a piece of source, and show what it made as text."""

import textwrap
from dataclasses import fields, is_dataclass

import pytest

from accfort.diagnostics import CompileError, Report
from accfort.fortran.program import parse_program
from accfort.fortran.semantics.expressions import Expr
from accfort.fortran.semantics.symbols import Variable
from accfort.fortran.source.dialect import Dialect
from accfort.fortran.source.reader import read_source
from accfort.fortran.statements import tree as st


@pytest.fixture
def report():
    return Report()


@pytest.fixture
def parse(report, tmp_path):
    """`parse(text, **dialect)` gives the program. Free-form text may be indented."""

    def parse(text, **options):
        dialect = Dialect(module_folders=(str(tmp_path),), **options)
        text = text if dialect.fixed_form else textwrap.dedent(text)
        source = read_source(str(tmp_path / "test.f90"), text.lstrip("\n"), dialect)
        return parse_program(source, dialect, report)

    return parse


@pytest.fixture
def units(parse):
    """`units(text)` gives the program's units by name."""
    return lambda text, **options: {unit.name: unit for unit in parse(text, **options).units}


@pytest.fixture
def refusal(parse):
    """`refusal(text)` does all that lowering would ask for, and gives the error as `LINE: TEXT`."""

    def refusal(text, **options):
        with pytest.raises(CompileError) as caught:
            program = parse(text, **options)
            program.module_metadata()
            for unit in program.units:
                _ = unit.declares, unit.skeleton()
                if unit.procedure and unit.procedure.routine:
                    unit.body()
        return f"{caught.value.location.line}: {caught.value.text}"

    return refusal


@pytest.fixture(name="sketch")
def sketch_fixture():
    return sketch


def sketch(node):
    """Statements as `Class(field, ...)`, with expressions as written and empty fields left out."""
    match node:
        case Expr():
            return node.text.string
        case Variable():
            return node.name
        case list() | tuple():
            return "[" + ", ".join(map(sketch, node)) + "]"
        case st.Construct():
            return f"<{node.directive.name}>{sketch(node.body) if node.body else ''}"
        case st.Exit() | st.Cycle():
            return f"{type(node).__name__}(line {node.construct.location.line})"
        case _ if is_dataclass(node):
            hidden = ("location", "scope", "index_text")
            values = [getattr(node, f.name) for f in fields(node) if f.name not in hidden]
            shown = (sketch(value) for value in values if value is not None and value != [])
            return f"{type(node).__name__}({', '.join(shown)})"
    return str(node)
