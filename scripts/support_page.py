"""Rewrites the generated parts of docs/support.md from the compiler's own tables.

Each part lies between `<!-- NAME -->` and `<!-- end -->`, and is made by the function NAME here.
"""

import ast
import re
import textwrap
from pathlib import Path

import accfort
from accfort.advice import ADVICE, Advice
from accfort.diagnostics import Language
from accfort.fortran.directives import table as directive_table
from accfort.fortran.directives.table import CLAUSES, DIRECTIVES, Form
from accfort.fortran.intrinsics import fold_inquiries
from accfort.fortran.intrinsics.table import INTRINSICS, Class
from accfort.lower.intrinsics import ELEMENTAL, GENERAL, SUBROUTINES

PAGE = Path(__file__).parents[1] / "docs/support.md"
PACKAGE = Path(accfort.__file__).parent


def code(words):
    return ", ".join(f"`{word}`" for word in words)


def table(heads, rows):
    lines = ["| " + " | ".join(row) + " |" for row in (heads, *rows)]
    return "\n".join([lines[0], "|---" * len(heads) + "|", *lines[1:]])


def directives():
    def row(rule):
        clauses = [c.name for c in CLAUSES if rule.name in c.directives and not c.is_argument]
        listed = code(clauses)
        if rule.name.endswith(" loop"):
            listed = "Those of " + " and ".join(f"`{part}`" for part in rule.name.split())
        return f"`{rule.name}`", rule.section, listed, "yes" if rule.in_device_code else ""

    return table(
        ("Directive", "Section", "Clauses", "In device code"), map(row, DIRECTIVES.values())
    )


def clauses():
    def row(rule):
        arguments = rule.form.value
        if rule.form is Form.KEYWORDS:
            arguments = ", ".join(f"{keyword}:" for keyword in rule.keywords)
        if rule.most == 1:
            arguments = arguments.removesuffix(", ...")
        elif rule.most:
            arguments += f" (up to {rule.most})"
        notes = [
            f"Modifiers: {code(rule.modifiers)}." if rule.modifiers else "",
            f"Also {code(rule.aliases)}." if rule.aliases else "",
            "May follow `device_type`." if rule.per_device_type and not rule.starts_group else "",
            "The directive's own argument." if rule.is_argument else "",
        ]
        return (
            f"`{rule.name}`",
            ", ".join(rule.directives),
            arguments.replace("*", "\\*") + (" (optional)" if rule.optional else ""),
            " ".join(filter(None, notes)),
        )

    return table(("Clause", "On", "Arguments", "Notes"), map(row, CLAUSES))


def reductions():
    by_types = {}
    for operator, categories in directive_table.REDUCTION_OPERATORS.items():
        aliases = [a for a, name in directive_table.REDUCTION_ALIASES.items() if name == operator]
        by_types.setdefault(categories, []).extend([operator, *aliases])
    rows = [
        (code(names), ", ".join(c.name.lower() for c in key)) for key, names in by_types.items()
    ]
    return table(("Operators", "Types"), rows)


def routines():
    text = "".join(path.read_text() for path in PACKAGE.glob("runtime/openacc/openacc_*.h"))
    return textwrap.fill(code(sorted(re.findall(r"(?m)^ *interface (acc_\w+)", text))), 100)


def intrinsics():
    # The front end answers inquiries about types, and turns conversions and null() into others.
    answered = {*fold_inquiries._OF_TYPE, *fold_inquiries._OF_SHAPE, "null"}
    answered |= {"abort", "exit", "flush"}  # which it reads as statements
    known = {*ELEMENTAL, *GENERAL, *SUBROUTINES, *answered}
    titles = {
        Class.ELEMENTAL: "Elemental",
        Class.TRANSFORMATIONAL: "Transformational",
        Class.INQUIRY: "Inquiry",
        Class.SUBROUTINE: "Subroutines",
    }
    others, missing = "Specific names, and GNU's other names", "Not computed in device code"
    groups = {title: [] for title in (*titles.values(), others, missing)}
    for name, row in sorted(INTRINSICS.items()):
        generic = INTRINSICS[row.generic or name]
        if generic.name not in known and not generic.is_conversion:
            groups[missing].append(name)
        else:
            groups[others if row.generic else titles[row.class_]].append(name)
    return table(("Group", "Names"), [(title, code(names)) for title, names in groups.items()])


def _wording(node):
    """A message's text, with `…` for what is filled in. None if it is all computed."""
    if isinstance(node, ast.JoinedStr):
        return "".join(_wording(part) or "…" for part in node.values)
    if isinstance(node, ast.Attribute) and node.attr in Advice._fields:
        return getattr(ADVICE[Language.OPENACC], node.attr)
    return node.value if isinstance(node, ast.Constant) else None


# A refusal's area is the name of its file, unless that would mean nothing to a user.
AREAS = {"callees": "routines", "counting": "loops", "stores": "assignment"}


def refusals():
    rows = set()
    for path in PACKAGE.glob("lower/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "unsupported":
                what, remedy = map(_wording, node.args[1:])
                # One that starts with a gap says nothing here; the page's own text covers those.
                if what and remedy and not what.startswith("…"):
                    what = what.replace("'…'", "X").rstrip(",")
                    texts = (re.sub(r"'([^']+)'", r"`\1`", text) for text in (what, remedy))
                    rows.add((AREAS.get(path.stem, path.stem.replace("_", " ")), *texts))
    return table(("Area", "Refused", "Instead"), sorted(rows))


def render(page):
    parts = {
        f.__name__: f for f in (directives, clauses, reductions, routines, intrinsics, refusals)
    }
    return re.sub(
        r"(?s)<!-- (\w+) -->\n.*?<!-- end -->",
        lambda found: f"<!-- {found[1]} -->\n{parts[found[1]]()}\n<!-- end -->",
        page,
    )


if __name__ == "__main__":
    PAGE.write_text(render(PAGE.read_text()))
