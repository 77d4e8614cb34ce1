"""Our lowering beside LLVM Flang's: the same acc ops, with the same clauses and names.

Both IRs are boiled down to a list of events for each procedure. What is left out or respelled on
the way is what docs/offload-model.md lists under "Differences from Flang".
"""

import itertools
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import accfort
from accfort.ir.dialects import acc, fir
from accfort.ir.parser import parse_module

FLANG = shutil.which("flang-22")
pytestmark = pytest.mark.skipif(FLANG is None, reason="needs flang-22, which scripts/test installs")

HERE = Path(__file__).parent
OPENACC = [path for path in HERE.glob("*.f90") if not path.stem.startswith("cuda_")]
SOURCES = sorted([*OPENACC, *HERE.with_name("programs").glob("data/*.f90")])

# The sources that Flang 22 cannot lower, and a word of what it says.
REFUSED = {
    "implicit_members": "not yet implemented",  # a private copy of a pointer
    "modifiers": "expected end of OpenACC directive",  # they are OpenACC 3.4's
    "runtime_routines": "No specific subroutine",  # our interfaces use gfortran's NO_ARG_CHECK
}
# The objects on which the two differ: ours, and Flang's.
DIFFERENT = {
    "bounds": ({"a(2:12:3)"}, {"a(2:12)"}),  # Flang drops a stepped section's bounds
    "objects": ({"u", "v"}, {"state"}),  # a common block is one object there
    "readonly_modifier": ({"zero(1:n)"}, {"zero(1:100)"}),  # Flang folds named constants
    "row_in_a_gap_is_not_present": ({"q(1:9:2)", "q(2:8:2)"}, {"q(1:9)", "q(2:8)"}),  # as "bounds"
}

# How Flang writes each clause of a directive's op, by the field that holds it here.
CLAUSES = {
    "async_": r" async\(",
    "async_only": r" async(?!\()|asyncOnly",
    "wait": r"[ .]wait\(",
    "wait_only": r" wait(?![(_])|^acc.wait(?!\()",
    "wait_devnum": r"devnum",
    "if_": r" if\(",
    "self_": r" self\(",
    "self_only": r"selfAttr",
    "num_gangs": r" num_gangs\(",
    "num_workers": r" num_workers\(",
    "vector_length": r" vector_length\(",
    "combined": r" combined\(",
    "finalize": r"finalize",
    "if_present": r"ifPresent",
    "device_num": r" device_num\(",
    "default_async": r" default_async\(",
    "gang": r" gang\b",
    "gang_num": r"\bnum=",
    "gang_dim": r"\bdim=",
    "gang_static": r"\bstatic=",
    "worker": r" worker\b",
    "worker_num": r" worker\(%",
    "vector": r" vector\b",
    "vector_num": r" vector\(%",
    "tile": r" tile\(",
    "collapse": r"\bcollapse =",
}
# Flang leaves out the clause that is usual for the op.
USUAL = {
    "nocreate": "no_create",
    "update_host": "update_self",
    "declare_device_resident": "device_resident",
}
DIRECTIVES = (
    *("parallel", "serial", "kernels", "loop", "data", "host_data", "enter_data", "exit_data"),
    *("update", "wait", "init", "shutdown", "set", "declare_enter", "declare_exit"),
)


def our_events(module):
    for function in fir.functions(module, "host", "routine"):
        yield [event for op in function.body.walk() if (event := our_event(op))]


def our_event(op):
    name = op.op_name.removeprefix("acc.")
    if isinstance(op, acc.Entry | acc.Exit):
        clause = "_".join([op.data_clause.removeprefix("acc_"), *op.modifiers])
        clause = re.sub("_(follow|saved)", "", clause)
        if isinstance(op, acc.Reduction):
            clause += f" {op.operator}"
        if not op.implicit:
            return data_event(name, op.name, clause, len(op.bounds), op.unstructured)
    elif name in DIRECTIVES and not getattr(op, "implicit", False):
        holders = [op, *getattr(op, "device_clauses", ())]
        clauses = {field for field in CLAUSES for h in holders if getattr(h, field, None)}
        if default := getattr(op, "default", None):
            clauses.add(f"default({default})")
        return ("directive", name, *sorted(clauses))
    elif name.startswith("atomic."):
        return ("directive", name)
    return None


def data_event(op, name, clause, rank, unstructured):
    kind = "exit" if op in ("copyout", "delete", "detach", "update_host") else "entry"
    # Flang rewrites subscripts, and marks a cache as unstructured whatever its modifiers.
    name = re.sub(r"int\((\w+),kind=8\)", r"\1", name.lower().replace(" ", ""))
    name = re.sub(r"(\b\d+)_[48]\b", r"\1", name)
    if op == "cache":
        return (kind, op, name, rank)
    return (kind, op, name, clause, rank, unstructured)


def flang_events(text):
    for function in re.split(r"(?m)^  (?=[a-z])", text):
        # Flang adds hooks that run when a declared allocatable comes or goes.
        if function.startswith("func.func") and "_acc_declare_" not in function.split("(")[0]:
            yield [event for op in flang_ops(function) if (event := flang_event(op))]


def flang_ops(function):
    """The text of each acc op, with the attributes that follow its region."""
    ops, opened = [], {}
    for indent, text in re.findall(r"(?m)^( +)(?:%\S+ = )?(acc\..*|\}.*|.*\{$)", function):
        if text.startswith("}"):
            if (position := opened.pop(indent, None)) is not None:
                ops[position] += text
        elif text.startswith("acc."):
            # A capture is one op here, and holds a read and an update or a write there.
            if not any(ops[outer].startswith("acc.atomic") for outer in opened.values()):
                if text.endswith("{"):
                    opened[indent] = len(ops)
                ops.append(text)
    return ops


def flang_event(text):
    name = re.match(r"acc\.([\w.]+)", text)[1]
    if named := re.search(r'\bname = "([^"]*)"', text):
        if "implicit = true" in text:
            return None
        stated = re.search(r"data_clause acc_(\w+)", text)
        clause = stated[1] if stated else name
        clause = USUAL.get(clause, clause)
        if name == "reduction":
            operator = re.search(r"recipe\(@reduction_([a-z]+)", text)[1]
            clause += " " + {"xor": "ieor"}.get(operator, operator)
        bounds = re.search(r" bounds\(([^)]*)\)", text)
        rank = bounds[1].count("%") if bounds else 0
        return data_event(name, named[1], clause, rank, "structured = false" in text)
    if name in DIRECTIVES:
        clauses = {field for field, pattern in CLAUSES.items() if re.search(pattern, text)}
        if default := re.search(r"defaultvalue (\w+)", text):
            clauses.add(f"default({default[1]})")
        return ("directive", name, *sorted(clauses))
    return ("directive", name) if name.startswith("atomic.") else None


def in_order(procedures):
    """The entry ops of one directive, and its exit ops, may come in any order."""
    return sorted(
        [
            event
            for kind, run in itertools.groupby(events, key=lambda event: event[0])
            for event in (run if kind == "directive" else sorted(run))
        ]
        for events in procedures
        if events
    )


def without(names, procedures):
    procedures = list(procedures)
    assert names <= {event[2] for events in procedures for event in events if event[2:]}
    return [
        [e for e in events if e[0] == "directive" or e[2] not in names] for events in procedures
    ]


@pytest.fixture(scope="module")
def openacc_module(tmp_path_factory):
    """Debian's Flang comes without one."""
    folder = tmp_path_factory.mktemp("flang")
    source = Path(accfort.__file__).with_name("runtime") / "openacc" / "openacc.f90"
    subprocess.run([FLANG, "-fsyntax-only", source], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)
def test_same_ops(source, openacc_module, in_process, run):
    # Flang would also make an acc.loop of each plain do loop in a compute construct.
    options = ("-fc1", "-fopenacc", "-emit-fir", "-mllvm", "-openacc-do-loop-to-acc-loop=false")
    command = (FLANG, *options, f"-I{openacc_module}", source, "-o", "-")
    theirs = run(*command, check=source.stem not in REFUSED)
    if source.stem in REFUSED:
        assert REFUSED[source.stem] in theirs.stderr
        return
    for module_file in Path().glob("*.mod"):
        module_file.unlink()  # gfortran's format is another
    ours = parse_module(in_process("accfort", "-emit=acc", source, "-o", "-").stdout)
    only_ours, only_theirs = DIFFERENT.get(source.stem, (set(), set()))
    expected = in_order(without(only_theirs, flang_events(theirs.stdout)))
    assert in_order(without(only_ours, our_events(ours))) == expected != []
