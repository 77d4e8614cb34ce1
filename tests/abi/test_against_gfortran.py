"""Generated derived types must have the sizes and offsets that gfortran gives them."""

import os
import random
import subprocess
from dataclasses import dataclass, field
from typing import NamedTuple

import pytest

from accfort.abi.conventions import Conventions
from accfort.abi.layout import Layout
from accfort.diagnostics import NOWHERE, Report
from accfort.fortran.modfile.library import ModuleLibrary
from accfort.fortran.program import parse_program
from accfort.fortran.source.dialect import Dialect
from accfort.fortran.source.reader import read_source
from accfort.lower.types import Types

FC = os.environ.get("ACCFORT_FC", "gfortran")
TYPE_COUNT = 40

INTEROPERABLE = [
    *(f"integer({kind})" for kind in (1, 2, 4, 8, 16)),
    *(f"{name}({kind})" for name in ("real", "complex") for kind in ("4", "8", "c_long_double")),
    "logical(1)",
    "character",
    "type(c_ptr)",
    "type(c_funptr)",
]
INTRINSIC = [
    *INTEROPERABLE,
    *(f"logical({kind})" for kind in (2, 4, 8, 16)),
    *(f"character({length}, {kind})" for length in (3, 10) for kind in (1, 4)),
    "real(16)",
    "complex(16)",
]

# The offset of a pointer or allocatable is where its target's address turns up in the object.
# The search runs backwards, since an array's descriptor repeats its hidden length.
PROBES = """
module probes
  use iso_c_binding
contains
  subroutine show(name, number)
    character(*) :: name
    integer(8) :: number
    print '(a, 1x, i0)', name, number
  end subroutine
  integer(8) function place(word, object, bits)
    integer(8) :: word, object
    integer :: bits
    integer(1), pointer :: bytes(:)
    call c_f_pointer(transfer(object, c_null_ptr), bytes, [bits / 8])
    do place = size(bytes) - 8, 0, -1
      if (transfer(bytes(place + 1:place + 8), word) == word) return
    end do
  end function
  subroutine action()
  end subroutine
end module
"""


class Component(NamedTuple):
    declaration: str
    probes: list[str]
    is_stored: bool = False  # in the object itself, so that its probe writes nothing


@dataclass
class Generated:
    name: str
    form: str  # "plain", "sequence" or "bind"
    parent: "Generated | None" = None
    components: list[Component] = field(default_factory=list)

    def definition(self):
        prefix = ", bind(C)" if self.form == "bind" else ""
        prefix += f", extends({self.parent.name})" if self.parent else ""
        lines = [f"type{prefix} :: {self.name}", "sequence" * (self.form == "sequence")]
        return "\n".join([*lines, *(c.declaration for c in self.components), "end type"])


def stored(chance, owner, name, type):
    shape = chance.choice(["", "", "", "(3)", "(0:1, 5)"])
    offset = f"loc(v{owner}%{name}) - loc(v{owner})"
    return Component(f"{type} :: {name}{shape}", [f"call show('{owner}%{name}', {offset})"], True)


def found(owner, name, word):
    return f"call show('{owner}%{name}', place({word}, loc(v{owner}), storage_size(v{owner})))"


def held(chance, owner, name, type):
    rank, holder = chance.choice([0, 0, 1, 2, 3, 7]), chance.choice(["pointer", "allocatable"])
    colons, ones = (f"({', '.join(mark * rank)})" if rank else "" for mark in ":1")
    length = chance.randrange(1000, 9000)
    spec = {"class(*)": "real :: ", "character(:)": f"character({length}) :: "}.get(type, "")
    element = f"v{owner}%{name}{ones}"
    probes = [f"allocate({spec}{element})", found(owner, name, f"loc({element})")]
    if type == "character(:)":
        probes.append(found(owner, f"_{name}_length", f"{length}_8"))
    return Component(f"{type}, {holder} :: {name}{colons}", probes)


def procedure_pointer(owner, name):
    pointer = f"v{owner}%{name}"
    probes = [f"{pointer} => action", found(owner, name, "loc(action)"), f"nullify({pointer})"]
    return Component(f"procedure(), pointer, nopass :: {name}", probes)


def component(chance, type, earlier):
    """A `sequence` or `bind(C)` type may hold only its own sort."""
    name = f"{type.name}c{len(type.components)}"
    nested = [f"type({t.name})" for t in earlier if type.form in ("plain", t.form)]
    pool = INTEROPERABLE if type.form == "bind" else INTRINSIC
    spec = chance.choice(nested if nested and chance.random() < 0.2 else pool)
    roll = chance.random()
    if type.form == "bind" or roll < 0.65:
        return stored(chance, type.name, name, spec)
    if roll < 0.8:
        return held(chance, type.name, name, spec)
    if roll < 0.83:
        return procedure_pointer(type.name, name)
    if roll < 0.88 or type.form == "sequence":
        return held(chance, type.name, name, "character(:)")
    classes = [f"class({t.name})" for t in earlier if t.form == "plain"]
    return held(chance, type.name, name, chance.choice([*classes[-3:], "class(*)"]))


def generate(seed):
    chance, types = random.Random(seed), []
    for number in range(TYPE_COUNT):
        type = Generated(f"t{number}", chance.choice(["plain"] * 4 + ["sequence", "bind"]))
        parents = [t for t in types if t.form == "plain"]
        if type.form == "plain" and parents and chance.random() < 0.4:
            type.parent = chance.choice(parents)
        for _ in range(chance.randint(0 if type.parent else 1, 6)):
            # Nesting only the first few types keeps sizes, and gfortran's time, small.
            type.components.append(component(chance, type, types[:8]))
        types.append(type)
    return types


def module_text(types):
    definitions = "\n".join(type.definition() for type in types)
    return f"module generated\nuse iso_c_binding\n{definitions}\nend module\n"


def measured(types, folder, packed):
    """gfortran 12's own code faults when it fills a packed descriptor, so those stay empty."""
    lines = [
        "use generated",
        "use probes",
        *(f"type({t.name}), save, target :: v{t.name}" for t in types),
    ]
    for type in types:
        lines.append(f"call show('{type.name}', storage_size(v{type.name}, 8) / 8)")
        lines += [
            probe
            for part in type.components
            if part.is_stored or not packed
            for probe in part.probes
        ]
    (folder / "main.f90").write_text(module_text(types) + PROBES + "\n".join(lines) + "\nend\n")
    flags = ["-fpack-derived"] * packed
    command = [FC, "-w", "-ffree-line-length-none", *flags, "main.f90", "-o", "main"]
    subprocess.run(command, cwd=folder, check=True)
    printed = subprocess.check_output([folder / "main"], text=True)
    return {name: int(number) for name, number in map(str.split, printed.splitlines())}


def computed(types, names, conventions, wanted):
    lowering, layout, numbers = Types(), Layout(conventions), {}
    for type in types:
        record = lowering.record(names.lookup(type.name))
        placed = layout.record(record)
        numbers[type.name] = placed.size
        own = list(zip(record.fields, placed.offsets, strict=True))[bool(type.parent) :]
        numbers |= {f"{type.name}%{name}": offset for (name, _), offset in own}
    return {name: numbers.get(name) for name in wanted}


@pytest.mark.parametrize(("seed", "packed"), [(1, False), (2, False), (3, False), (4, True)])
def test_derived_types(tmp_path, seed, packed):
    types, conventions = generate(seed), Conventions(pack_derived=packed)
    wanted = measured(types, tmp_path, packed)
    assert len(wanted) > 2 * TYPE_COUNT
    dialect = Dialect(module_folders=(str(tmp_path),))

    module = ModuleLibrary(dialect).find("generated", NOWHERE)
    assert computed(types, module, conventions, wanted) == wanted

    source = read_source("generated.f90", module_text(types), dialect)
    scope = parse_program(source, dialect, Report()).units[0].scope
    assert computed(types, scope, conventions, wanted) == wanted
