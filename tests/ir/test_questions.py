"""The questions that passes ask of the IR."""

import pytest

from accfort.ir.analysis import constructs
from accfort.ir.dialects import acc, fir
from accfort.ir.parser import parse_module


def labelled(text):
    """The module, and its `fir.label` ops by name, which mark places in it."""
    module = parse_module(text)
    return module, {label.name: label for label in module.body.all(fir.Label)}


@pytest.mark.parametrize("kind", [acc.Parallel, acc.Serial, acc.Kernels])
def test_enclosing_compute_op(kind):
    module, places = labelled(f"""
        fir.label outside
        acc.data {{
          fir.label in_data
          {kind.NAME} {{
            fir.label direct
            fir.scope {{
              fir.label nested
            }}
          }}
        }}
    """)
    [compute] = module.body.all(kind)
    found = {name: constructs.enclosing_compute(label.parent) for name, label in places.items()}
    assert found == {"outside": None, "in_data": None, "direct": compute, "nested": compute}


PRIVATE = "%p = acc.private varPtr(%x) : !fir.ref<f32>"
REDUCTION = "%r = acc.reduction varPtr(%x) : !fir.ref<f32>"
LOAD = "%v = fir.load %x : f32"


@pytest.mark.parametrize(
    ("inside", "by_private", "by_reduction"),
    [
        ([], True, True),
        ([PRIVATE], True, False),
        ([PRIVATE, "fir.scope {", PRIVATE, "}"], True, False),
        ([REDUCTION], False, True),
        ([PRIVATE, REDUCTION], False, False),
        ([PRIVATE, "fir.scope {", LOAD, "}"], False, False),
        ([REDUCTION, LOAD], False, False),
    ],
)
def test_used_only_by_clauses(inside, by_private, by_reduction):
    """The load outside the region does not count."""
    lines = ["%x = fir.alloca : !fir.ref<f32>", LOAD, "acc.parallel {", *inside, "}"]
    variable, _, compute = parse_module("\n".join(lines)).body.ops
    assert constructs.used_only_by_private(variable, compute.body) is by_private
    assert constructs.used_only_by_reduction(variable, compute.body) is by_reduction


def test_visible_default():
    module, places = labelled("""
        acc.serial {
          fir.label bare
        }
        acc.data default(none) {
          acc.data {
            acc.parallel {
              fir.label inherited
            }
            acc.kernels default(present) {
              fir.label nearest
            }
          }
        }
    """)
    found = {name: constructs.visible_default(label) for name, label in places.items()}
    assert found == {"bare": None, "inherited": "none", "nearest": "present"}
    assert constructs.visible_default(module.body.all(acc.Kernels)[0]) == "present"


@pytest.mark.parametrize(
    ("type", "category"),
    [
        ("i32", "scalar"),
        ("!fir.ref<f64>", "scalar"),
        ("!fir.ref<complex<f32>>", "scalar"),
        ("!fir.ref<!fir.logical<1>>", "scalar"),
        ("!fir.ref<!fir.array<4xf32>>", "array"),
        ("!fir.box<!fir.array<?x!fir.type<t>>>", "array"),
        ("!fir.ref<!fir.box<!fir.heap<!fir.array<?xf32>>>>", "array"),
        ("!fir.ref<!fir.type<t>>", "composite"),
        ("!fir.class<!fir.type<t>>", "composite"),
        ("!fir.ref<!fir.char<1,1>>", "nonscalar"),
        ("!fir.box<!fir.char<1,?>>", "nonscalar"),
        ("!fir.ref<!fir.box<!fir.ptr<f32>>>", "nonscalar"),
        ("!fir.ref<!fir.box<!fir.heap<i32>>>", "nonscalar"),
        ("!acc.token", "uncategorized"),
    ],
)
def test_type_category(type, category):
    [value] = parse_module(f"!fir.type<t> = {{x: f32}}\n%0 = fir.zero_bits : {type}").body.ops
    assert constructs.type_category(value.type).value == category
