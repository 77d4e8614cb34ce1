"""The two halves of a chevron launch: the configuration, and the stub that the host calls."""

from __future__ import annotations

from accfort.diagnostics import Language
from accfort.fortran.cuda import launches
from accfort.fortran.semantics.expressions import Constant, Expr, StructureConstructor, VariableRef
from accfort.fortran.semantics.symbols import Attribute, Variable
from accfort.fortran.statements.clauses import named_variable
from accfort.fortran.statements.tree import Construct
from accfort.fortran.statements.units import Unit
from accfort.ir.builder import Builder
from accfort.ir.core import Value
from accfort.ir.dialects import cuf, fir
from accfort.ir.types import I1, I32, I64
from accfort.lower import routines, variables
from accfort.lower.cuda import default_values
from accfort.lower.expressions import signatures
from accfort.lower.file import File
from accfort.lower.host_frame import HostFrame, guard_of
from accfort.lower.types import has_descriptor, unsupported


def configure(frame: HostFrame, construct: Construct) -> None:
    builder = frame.builder
    op = cuf.Configure(source=(construct.first,), location=construct.directive.location)
    for clause in construct.directive.clauses:
        value = clause.arguments[0].value if clause.arguments else None
        if value is not None and clause.name in ("grid", "block"):
            sizes = dimensions(frame, value, f"accfort_{clause.name}")
            setattr(op, clause.name, sizes + [builder.constant(1) for _ in range(3 - len(sizes))])
        elif value is not None and clause.name == "bytes":
            op.bytes_ = frame.index(value)
        elif value is not None:
            op.stream = frame.index(value)
        for item in clause.objects:
            asked = {"is_contiguous": launches.not_contiguous(item.text)}
            if (whole := named_variable(item.designators[0])) and whole.has(Attribute.POINTER):
                asked = {"associated": f"the pointer '{item.text}' is not associated"} | asked
            checks = [
                (builder.add(fir.HostValue(f"{question}({item.text})", type=I1)), message)
                for question, message in asked.items()
            ]
            with builder.inside(op.checks):
                builder.location = item.text.location
                for answer, message in checks:
                    frame.fail_unless(answer, message)
    builder.add(op)


def dimensions(frame: HostFrame, size: Expr, alias: str | None = None) -> list[Value]:
    """One size, or a dim3's three. The host puts a function's result in the array `alias`."""
    if size.type.derived is None:
        return [frame.index(size)]
    parts = size.value if isinstance(size, Constant) else None
    given = size.values if isinstance(size, StructureConstructor) else parts
    if isinstance(given, tuple) and None not in given:
        return [frame.index(part) for part in given if part is not None]
    is_named = isinstance(size, VariableRef) or hasattr(size, "base")
    if not is_named and alias is None:
        raise unsupported(size.location, "a dim3 expression here", "assign it to a variable")
    texts = [f"{size.text}%{x}" if is_named else f"{alias}({n})" for n, x in enumerate("xyz", 1)]
    sizes = (frame.builder.add(fir.HostValue(text, type=I32)) for text in texts)
    return [frame.builder.convert(value, I64) for value in sizes]


def define_kernel(file: File, unit: Unit) -> None:
    """Its body is a routine like any other, which the stub's launch runs on each thread."""
    procedure = unit.procedure
    assert procedure is not None
    body = routines.define(file, unit)
    body.private = True
    stub = fir.Function(f"{unit.scope.qualifier}.stub", "host", location=unit.location)
    builder = Builder(stub.body, unit.location.in_language(Language.CUDA_FORTRAN))
    dummies = [signatures.checked_dummy(d, procedure) for d in procedure.interface.dummies or ()]
    builder.add(
        cuf.KernelLaunch(
            callee=body.name,
            name=f"{unit.scope.qualifier}.line{unit.location.line}",
            arguments=[builder.add(_as_received(file, dummy)) for dummy in dummies],
            by_value=tuple(i for i, dummy in enumerate(dummies) if dummy.has(Attribute.VALUE)),
            launch_bounds=procedure.launch_bounds,
            defaults=default_values.define(file, unit, body.name),
            source=(unit.end,),
        )
    )
    file.functions[stub.name] = file.add(stub, unit.location)


def _as_received(file: File, dummy: Variable) -> fir.HostVariable:
    """The stub knows no explicit bounds, since they may be on the device."""
    keeps_type = dummy.has(Attribute.VALUE) or has_descriptor(dummy)
    type = file.types.variable(dummy) if keeps_type else signatures.passed_type(file.types, dummy)
    op = fir.HostVariable(guard=guard_of(dummy), type=type)
    variables.describe(file, op, dummy)
    op.assumed_size = False
    return op
