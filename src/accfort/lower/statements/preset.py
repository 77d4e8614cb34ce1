"""What `-finit-local-zero` and its kin give local variables, which some programs read unset."""

from __future__ import annotations

import math
from collections.abc import Mapping

from accfort.fortran.semantics.symbols import Category, Variable
from accfort.ir import types
from accfort.ir.core import Value
from accfort.ir.types import I8
from accfort.lower.expressions import operands, strings
from accfort.lower.frame import Frame
from accfort.lower.types import has_descriptor

_WORDS = {"zero": 0, "false": 0, "true": 1, "inf": math.inf, "-inf": -math.inf}
_WORDS |= dict.fromkeys(("nan", "snan"), math.nan)


def fill(frame: Frame, variable: Variable, memory: Value, settings: Mapping[str, str]) -> None:
    builder, category = frame.builder, variable.type.category
    setting = settings.get("real" if category is Category.COMPLEX else category.name.lower())
    if setting is None or has_descriptor(variable):
        return
    with builder.loops(builder.extents(memory)) as indices:
        place = operands.element_of(builder, memory, indices)
        if variable.type.derived is not None:
            for part in variable.type.derived.components:
                if part.initial is None:
                    fill(frame, part, builder.component(place, part.name), settings)
        elif setting in _WORDS or setting.lstrip("+-").isdigit():  # gfortran refuses any other
            _store(frame, variable, _WORDS[setting] if setting in _WORDS else int(setting), place)


def _store(frame: Frame, variable: Variable, number: float, place: Value) -> None:
    builder, type = frame.builder, frame.types.value(variable.type)
    if isinstance(type, types.Character):
        with builder.loops([strings.length(builder, place)]) as (position,):
            byte = strings.byte_address(builder, place, position)
            builder.store(builder.constant(number, I8), byte)
    elif isinstance(type, types.Complex):
        part = builder.constant(number, type.part)
        operands.write(builder, builder.complex(part, part), place)
    else:
        operands.write(builder, builder.constant(number, type), place)
