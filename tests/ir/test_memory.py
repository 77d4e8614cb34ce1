"""The analysis of memory errs on the side of "may"."""

from accfort.ir.analysis import memory
from accfort.ir.analysis.liveness import Liveness
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region
from accfort.ir.dialects import fir
from accfort.ir.types import F32, I32, Box, Holder, Record, Ref

POINTER = Box(F32, Holder.POINTER)


def variable(name, type, **attributes):
    return fir.HostVariable(name, name, (name,), type=Ref(type), **attributes)


def test_an_op_that_declares_no_effects_touches_everything():
    class Unknown(Op):
        OPERANDS = OPERAND_LISTS = REGIONS = ()

    builder = Builder(Region())
    own = builder.temporary(builder.constant(0, I32))
    inner = Region()
    Builder(inner).add(Unknown())
    assert memory.Writes(inner).may_change(own)
    assert Liveness(inner, [own]).at_entry(own)


def test_a_pointer_component_leads_only_to_targets_of_its_type():
    builder = Builder(Region())
    view = variable("view", Record("view", [("p", POINTER)]))
    pointed = builder.address(builder.load(builder.component(view, "p")))
    assert memory.may_alias(pointed, variable("x", F32, target=True))
    assert memory.may_alias(view, variable("x", F32, target=True))
    assert not memory.may_alias(pointed, variable("x", F32))
    assert not memory.may_alias(pointed, variable("x", I32, target=True))


def test_a_call_whose_body_is_unseen_reaches_targets_and_globals():
    region = Region()
    Builder(region).add(fir.Call("elsewhere"))
    writes = memory.Writes(region)
    assert writes.may_change(variable("x", F32, target=True))
    assert writes.may_change(variable("x", F32, declared="create"))
    assert not writes.may_change(variable("x", F32))
