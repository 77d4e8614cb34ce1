"""The values of transformational intrinsics on constants."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from accfort.fortran.intrinsics.fold_inquiries import huge
from accfort.fortran.semantics import kinds
from accfort.fortran.semantics.arithmetic import (
    UNFOLDABLE,
    finite,
    fit,
    from_bytes,
    operate,
    to_bytes,
)
from accfort.fortran.semantics.constants import MAX_ELEMENTS, make_constant
from accfort.fortran.semantics.expressions import Constant, IntrinsicCall
from accfort.fortran.semantics.symbols import Category, Type
from accfort.fortran.source.dialect import Dialect

# A folder takes the call and its arguments, and gives the elements and the extents.
_Array: TypeAlias = tuple[Iterable[Any], Sequence[int]]
_Folder: TypeAlias = Callable[..., _Array]

_MAX_PRODUCTS = 1_000_000  # in one `matmul`


def fold_transformational(call: IntrinsicCall, dialect: Dialect) -> Constant | None:
    folder = _FOLDERS.get(call.name)
    if call.name == "selected_real_kind":
        folder = functools.partial(_selected_real_kind, dialect)
    # Only the type of a mold matters.
    needed = call.arguments[::2] if call.name == "transfer" else call.arguments
    if folder is None or not all(a is None or isinstance(a, Constant) for a in needed):
        return None
    try:
        elements, extents = folder(call, *needed)
        return make_constant(elements, call.type, extents, call.text)
    except UNFOLDABLE:
        return None


def _number(constant: Constant | None, default: int = 0) -> int:
    value: Any = default if constant is None else constant.value
    return int(value)


def _numbers(constant: Constant) -> list[Any]:
    return list(constant.elements)


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError("left for run time")


def _conforming(constant: Constant, extents: Sequence[int]) -> Sequence[Any]:
    _require(not constant.rank or constant.extents == tuple(extents))
    return constant.elements if constant.rank else constant.elements * math.prod(extents)


def _lines(array: Constant, dim: int) -> tuple[list[range], tuple[int, ...]]:
    """The offsets of each line along a dimension, and the extents of the other dimensions."""
    before, length, after = array.extents[: dim - 1], array.extents[dim - 1], array.extents[dim:]
    stride = math.prod(before)
    _require(stride * math.prod(after) <= MAX_ELEMENTS)
    starts = (o * stride * length + i for o in range(math.prod(after)) for i in range(stride))
    return [range(start, start + stride * length, stride) for start in starts], before + after


def _selected(
    array: Constant, dim: Constant | None, mask: Constant | None
) -> tuple[list[list[tuple[int, Any]]], tuple[int, ...]]:
    """For each element of a reduction's result, the positions and values that go into it."""
    lines, extents = _lines(array, _number(dim)) if dim else ([range(len(array.elements))], ())
    allowed = _conforming(mask, array.extents) if mask else None
    return [
        [(n, array.elements[at]) for n, at in enumerate(line) if allowed is None or allowed[at]]
        for line in lines
    ], extents


# ---- Reductions


def _reduction(reduce: Callable[[list[Any], Type], Any]) -> _Folder:
    def folder(
        call: IntrinsicCall, array: Constant, dim: Constant | None, mask: Constant | None = None
    ) -> _Array:
        lines, extents = _selected(array, dim, mask)
        values = (reduce([value for _, value in line], call.type) for line in lines)
        return [fit(value, call.type) for value in values], extents

    return folder


def _accumulate(name: str, start: int, values: Iterable[Any], type: Type) -> Any:
    return functools.reduce(lambda a, b: operate(name, a, b, type), values, fit(start, type))


def _extreme_value(values: list[Any], type: Type, *, greatest: bool) -> Any:
    if values:
        return max(values) if greatest else min(values)
    _require(type.category is not Category.CHARACTER)
    return -huge(type) - (type.category is Category.INTEGER) if greatest else huge(type)


def _location(
    array: Constant,
    dim: Constant | None,
    mask: Constant | None,
    back: Constant | None,
    wanted: Callable[[list[Any]], Any],
) -> _Array:
    lines, extents = _selected(array, dim, mask)
    found = []
    for line in lines:
        target = wanted([value for _, value in line]) if line else None
        hits = [n for n, value in line if _equal(value, target)]
        found.append(hits[-1 if _number(back) else 0] + 1 if hits else 0)
    if dim:
        return found, extents
    if not found[0]:
        return [0] * array.rank, [array.rank]
    strides = itertools.accumulate(array.extents, operator.mul, initial=1)
    pairs = zip(strides, array.extents, strict=False)
    return [(found[0] - 1) // stride % extent + 1 for stride, extent in pairs], [array.rank]


def _equal(left: Any, right: Any) -> bool:
    return bool(operate("==", left, right, Type(Category.LOGICAL, 4)))


def _inner_product(left: Iterable[Any], right: Iterable[Any], type: Type) -> Any:
    add, multiply = (".or.", ".and.") if type.category is Category.LOGICAL else ("+", "*")
    products = (operate(multiply, a, b, type) for a, b in zip(left, right, strict=True))
    return _accumulate(add, 0, products, type)


def _dot_product(call: IntrinsicCall, a: Constant, b: Constant) -> _Array:
    left = (x.conjugate() if isinstance(x, complex) else x for x in a.elements)
    return [_inner_product(left, b.elements, call.type)], ()


def _matmul(call: IntrinsicCall, a: Constant, b: Constant) -> _Array:
    rows, columns, inner = math.prod(a.extents[:-1]), math.prod(b.extents[1:]), a.extents[-1]
    _require(inner == b.extents[0] and rows * columns * max(inner, 1) <= _MAX_PRODUCTS)
    return [
        _inner_product(a.elements[i::rows], b.elements[j * inner : (j + 1) * inner], call.type)
        for j in range(columns)
        for i in range(rows)
    ], a.extents[:-1] + b.extents[1:]


# ---- Rearrangements


def _transpose(call: IntrinsicCall, matrix: Constant) -> _Array:
    rows, columns = matrix.extents
    return (x for i in range(rows if columns else 0) for x in matrix.elements[i::rows]), (
        columns,
        rows,
    )


def _reshape(
    call: IntrinsicCall,
    source: Constant,
    shape: Constant,
    pad: Constant | None,
    order: Constant | None,
) -> _Array:
    extents = _numbers(shape)
    count = math.prod(extents)
    _require(min(extents) >= 0 and count <= MAX_ELEMENTS)
    _require(pad is None or pad.type == source.type)
    supply = itertools.chain(source.elements, itertools.cycle(pad.elements if pad else ()))
    elements = list(itertools.islice(supply, count))
    _require(len(elements) == count)
    if order is None or not count:
        return elements, extents
    dimensions = [number - 1 for number in _numbers(order)]
    _require(sorted(dimensions) == list(range(len(extents))))
    targets = [0]
    for d in dimensions:
        stride = math.prod(extents[:d])
        targets = [n * stride + inner for n in range(extents[d]) for inner in targets]
    placed = dict(zip(targets, elements, strict=True))
    return [placed[offset] for offset in range(count)], extents


def _spread(call: IntrinsicCall, source: Constant, dim: Constant, ncopies: Constant) -> _Array:
    before, after = source.extents[: _number(dim) - 1], source.extents[_number(dim) - 1 :]
    copies, block = max(_number(ncopies), 0), math.prod(before)
    _require(copies * max(len(source.elements), 1) <= MAX_ELEMENTS)
    starts = range(0, len(source.elements), block or 1)
    elements = (x for at in starts for x in source.elements[at : at + block] * copies)
    return elements, (*before, copies, *after)


def _pack(call: IntrinsicCall, array: Constant, mask: Constant, vector: Constant | None) -> _Array:
    elements = list(itertools.compress(array.elements, _conforming(mask, array.extents)))
    if vector is not None:
        _require(vector.type == array.type and len(vector.elements) >= len(elements))
        elements += vector.elements[len(elements) :]
    return elements, [len(elements)]


def _unpack(call: IntrinsicCall, vector: Constant, mask: Constant, field: Constant) -> _Array:
    _require(field.type == vector.type and sum(_numbers(mask)) <= len(vector.elements))
    supply = iter(vector.elements)
    pairs = zip(mask.elements, _conforming(field, mask.extents), strict=True)
    return [next(supply) if chosen else other for chosen, other in pairs], mask.extents


def _shifted(
    array: Constant, shift: Constant, dim: Constant | None, boundary: Constant | None
) -> _Array:
    """With no boundary the shift is circular."""
    lines, others = _lines(array, _number(dim, 1))
    fills = _conforming(boundary or shift, others)
    elements = list(array.elements)
    for line, amount, fill in zip(lines, _conforming(shift, others), fills, strict=True):
        for n, at in enumerate(line):
            source = n + amount if boundary else (n + amount) % len(line)
            elements[at] = array.elements[line[source]] if 0 <= source < len(line) else fill
    return elements, array.extents


def _eoshift(
    call: IntrinsicCall,
    array: Constant,
    shift: Constant,
    boundary: Constant | None,
    dim: Constant | None,
) -> _Array:
    type = call.type
    _require(boundary.type == type if boundary else type.category in kinds.KINDS)
    nothing = "" if type.category is Category.CHARACTER else 0
    return _shifted(array, shift, dim, boundary or make_constant([fit(nothing, type)], type))


def _transfer(call: IntrinsicCall, source: Constant, size: Constant | None) -> _Array:
    width = kinds.storage_size(call.type) or 0
    _require(width > 0 and source.type.category in kinds.KINDS)
    data = b"".join(to_bytes(value, source.type) for value in source.elements)
    count = max(_number(size, -(-len(data) // width)), 0) if call.rank else 1
    _require(count * width <= 8 * MAX_ELEMENTS)
    data = data.ljust(count * width, b"\0")
    elements = [from_bytes(data[n * width : (n + 1) * width], call.type) for n in range(count)]
    return elements, [count] if call.rank else []


# ---- Scalars


def _repeat(call: IntrinsicCall, string: Constant, ncopies: Constant) -> _Array:
    value, copies = str(string.value), _number(ncopies)
    _require(copies >= 0 and len(value) * copies <= MAX_ELEMENTS)
    return [value * copies], ()


def _selected_real_kind(
    dialect: Dialect,
    call: IntrinsicCall,
    p: Constant | None,
    r: Constant | None,
    radix: Constant | None,
) -> _Array:
    models = {kind: kinds.REAL_MODELS[kind] for kind in dialect.real_kinds}
    precise = {kind for kind, model in models.items() if model.precision >= _number(p)}
    wide = {kind for kind, model in models.items() if model.range >= _number(r)}
    failure = -(not precise) - 2 * (not wide)
    return [min(precise & wide, default=failure) if _number(radix, 2) == 2 else -5], ()


def _smallest_kind(capacities: dict[int, int]) -> _Folder:
    return lambda call, wanted: (
        [min((kind for kind, n in capacities.items() if n >= _number(wanted)), default=-1)],
        (),
    )


_CHARACTER_SETS = {"default": 1, "ascii": 1, "iso_10646": 4}

_FOLDERS: dict[str, _Folder] = {
    "sum": _reduction(lambda values, type: _accumulate("+", 0, values, type)),
    "product": _reduction(lambda values, type: _accumulate("*", 1, values, type)),
    "maxval": _reduction(functools.partial(_extreme_value, greatest=True)),
    "minval": _reduction(functools.partial(_extreme_value, greatest=False)),
    "iall": _reduction(lambda values, type: functools.reduce(operator.and_, values, -1)),
    "iany": _reduction(lambda values, type: functools.reduce(operator.or_, values, 0)),
    "iparity": _reduction(lambda values, type: functools.reduce(operator.xor, values, 0)),
    "all": _reduction(lambda values, type: all(values)),
    "any": _reduction(lambda values, type: any(values)),
    "count": _reduction(lambda values, type: sum(values)),
    "parity": _reduction(lambda values, type: sum(values) % 2),
    "norm2": _reduction(lambda values, type: finite(math.hypot(*values), type)),
    "maxloc": lambda call, array, dim, mask, back: _location(array, dim, mask, back, max),
    "minloc": lambda call, array, dim, mask, back: _location(array, dim, mask, back, min),
    "findloc": lambda call, array, value, dim, mask, back: _location(
        array, dim, mask, back, lambda values: value.value
    ),
    "dot_product": _dot_product,
    "matmul": _matmul,
    "transpose": _transpose,
    "reshape": _reshape,
    "spread": _spread,
    "pack": _pack,
    "unpack": _unpack,
    "cshift": lambda call, array, shift, dim: _shifted(array, shift, dim, None),
    "eoshift": _eoshift,
    "transfer": _transfer,
    "repeat": _repeat,
    "trim": lambda call, string: ([string.value.rstrip(" ")], ()),
    "selected_int_kind": _smallest_kind(kinds.INTEGER_RANGES),
    "selected_logical_kind": _smallest_kind({kind: 8 * kind for kind in kinds.INTEGER_RANGES}),
    "selected_char_kind": lambda call, name: (
        [_CHARACTER_SETS.get(name.value.rstrip(" ").lower(), -1)],
        (),
    ),
}
