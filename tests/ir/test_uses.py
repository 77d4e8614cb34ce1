"""A value's users are what a search would find, however a pass edits the IR."""

import copy
import dataclasses
import operator
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from accfort.diagnostics import CompileError
from accfort.ir import core
from accfort.ir.builder import Builder
from accfort.ir.core import Region
from accfort.ir.dialects import arith, fir
from accfort.ir.parser import parse_module
from accfort.ir.verifier import verify

TEXT = """
func.func @f {
^(%a: !fir.ref<!fir.array<9x9xi64>>, %i: i64, %j: i64, %k: i64, %c: i1):
  %0 = arith.addi %i, %i : i64
  fir.if %c {
    %1 = fir.array_coor %a, %i, %j : !fir.ref<i64>
    fir.if %c {
      %2 = arith.muli %j, %k : i64
    }
  } otherwise {
    %3 = arith.subi %k, %i : i64
  }
  %4 = fir.array_coor %a, %j, %j : !fir.ref<i64>
}
"""


def parsed():
    module = parse_module(TEXT)
    return module, module.body.ops[0].body


def searched(region, value):
    return [op for op in region.walk() if value in op.operands()]


def assign(body, op, value):
    if isinstance(op, arith.Binary):
        op.left = value
    elif isinstance(op, fir.ArrayCoor):
        former, op.indices = op.indices, [value, *op.indices[1:]]
        former.append(value)  # it is no longer the op's


def on_indices(edit):
    return lambda body, op, value: getattr(op, "indices", None) and edit(op.indices, value)


def add_in_place(body, op, value):
    if isinstance(op, fir.ArrayCoor):
        op.indices += [value]


def share_a_list(body, op, value):
    if isinstance(op, fir.ArrayCoor):
        Builder.after(op).add(dataclasses.replace(op)).indices.append(value)


def move(body, op, value):
    op.erase()
    Builder.at_start(body, op.location).move(op)


def drop(body, op, value):
    op.parent.ops = [other for other in op.parent.ops if other is not op]


def change_regions(body, op, value):
    if isinstance(op, fir.If):
        op.then, op.otherwise = Region(), op.then


EDITS = [
    assign,
    add_in_place,
    share_a_list,
    move,
    drop,
    change_regions,
    on_indices(lambda indices, value: indices.append(value)),
    on_indices(lambda indices, value: indices.extend(iter([value, value]))),
    on_indices(lambda indices, value: indices.insert(0, value)),
    on_indices(lambda indices, value: indices.pop()),
    on_indices(lambda indices, value: indices.remove(indices[0])),
    on_indices(lambda indices, value: indices.clear()),
    on_indices(lambda indices, value: operator.setitem(indices, slice(1), [value])),
    on_indices(lambda indices, value: operator.delitem(indices, 0)),
    lambda body, op, value: op.erase(),
    lambda body, op, value: op.clone({}),
    lambda body, op, value: Builder.before(op).move(op.clone({body.arguments[1]: value})),
    lambda body, op, value: op.parent.take_ops(),
    lambda body, op, value: Builder(body).move(*op.parent.take_ops()),
    lambda body, op, value: op.parent.ops.reverse(),
    lambda body, op, value: op.parent.replace_uses({body.arguments[2]: value}),
]


@pytest.mark.parametrize("visits", [0, 1000], ids=["by their uses", "by a walk"])
@settings(deadline=None, max_examples=150, database=None)
@given(st.lists(st.tuples(st.sampled_from(EDITS), st.integers(0, 20), st.integers(1, 3))))
def test_users_follow_every_edit(visits, edits):
    with mock.patch.object(core, "_VISITS_PER_PATH", visits):
        check_edits(edits)


def check_edits(edits):
    _, body = parsed()
    for edit, position, argument in edits[:12]:
        if ops := body.walk():
            edit(body, ops[position % len(ops)], body.arguments[argument])
        for value in body.arguments:
            assert value.users() == searched(body, value)
            count = sum(op.operands().count(value) for op in body.walk())
            assert body.uses_once(value) == (count == 1)
            assert all(op.operands().count(value) == n for op, n in value.uses.items())
            for region in (region for op in body.walk() for region in op.regions()):
                assert region.users_of(value) == searched(region, value)


def test_replacing_all_uses():
    module, body = parsed()
    _, i, _, k, _ = body.arguments
    both = [op for op in body.walk() if {i, k} & {*op.operands()}]
    i.replace_all_uses(k)
    assert (i.users(), k.users()) == ([], both)
    verify(module)


def test_a_region_replaces_at_once_and_only_in_itself():
    _, body = parsed()
    _, i, j, _, _ = body.arguments
    first, choice, last = body.ops
    choice.then.replace_uses({i: j, j: i})
    assert choice.then.ops[0].indices == [j, i]
    assert (first.left, last.indices) == (i, [j, j])


def test_the_verifier_finds_a_use_that_was_made_behind_the_values_back():
    module, body = parsed()
    Builder(body).move(copy.copy(body.ops[0]))
    with pytest.raises(CompileError, match="an operand does not know of this use"):
        verify(module)


def test_the_verifier_finds_a_region_that_two_ops_share():
    module, body = parsed()
    dataclasses.replace(body.ops[1])
    with pytest.raises(CompileError, match="a region does not know"):
        verify(module)
