"""The sites by which the host's version of a routine reports its saved variables.

lower/statements/saved_variables.py says why device code needs their addresses.
"""

from __future__ import annotations

from accfort.abi.runtime import STAND_IN_OFFSET
from accfort.abi.symbols import host_saved_symbol
from accfort.fortran.semantics.symbols import Attribute, Variable
from accfort.fortran.statements.tree import Directive
from accfort.fortran.statements.units import Unit
from accfort.ir.builder import Builder
from accfort.ir.dialects import acc, fir
from accfort.ir.types import BYTES, I8, Array, Ref
from accfort.lower import host_frame, walking
from accfort.lower.file import File
from accfort.lower.frame import reference_to
from accfort.lower.types import has_descriptor


def share_with_host(file: File, unit: Unit) -> None:
    """Gives the host's version of a routine the sites that report its saved variables."""
    routines = (function for function in file.functions.values() if function.role == "routine")
    if unit.cuda or not any(function.location == unit.location for function in routines):
        return
    for scope, start in unit.first_executables().items():
        if shared := [v for v in file.saved if v.scope is scope and _may_change(file, unit, v)]:
            _add_site(file, Directive("routine", unit.location, [], scope), start, shared)


def _add_site(file: File, directive: Directive, start: int, shared: list[Variable]) -> None:
    frame, location = host_frame.HostFrame(file, directive, ()), directive.location
    site = fir.Function(f"accfort_{file.module.name}_saved{start}", "site")
    call = acc.Site(site.name, position="before", source=(start,))
    builder = Builder(site.body, location)
    for variable in shared:
        operand, saved = frame.make(reference_to(variable)), file.saved[variable]
        assert isinstance(operand, fir.HostVariable)
        if has_descriptor(variable):
            operand.real_descriptor = True
            operand.type_name = frame.type_name(reference_to(variable))
        call.host_operands.append(operand)
        size = file.layout.size(saved.holds)
        holds, data = (
            Array((STAND_IN_OFFSET + size,), I8),
            saved.data and bytes(STAND_IN_OFFSET) + saved.data,
        )
        record = file.add(fir.Global(host_saved_symbol(saved.name), holds, data), variable.location)
        given = builder.add(operand.clone({}))
        address = given if isinstance(given.type, Ref) else builder.address(given)
        arguments = [
            builder.add(fir.AddressOf(record.name, type=BYTES)),
            builder.convert(address, BYTES),
        ]
        builder.add(fir.RuntimeCall("share_saved", [*arguments, builder.constant(size)]))
    frame.builder.add(call)
    host = fir.Function(f"saved.{start}", "host")
    Builder(host.body).move(*frame.ops())
    file.add(host, location)
    file.add(site, location)


def _may_change(file: File, unit: Unit, variable: Variable) -> bool:
    """Most are tables that nothing assigns, and a copy of those is as good."""
    return (
        variable.has(Attribute.TARGET, Attribute.VOLATILE)
        or any(other.host is unit for other in file.program.units)
        or variable in walking.assigned_variables(unit.body())
    )
