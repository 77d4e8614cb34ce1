"""The source stays easy to find one's way in. pyproject.toml has the order of its folders."""

from collections import Counter
from pathlib import Path

import grimp

SOURCE = Path(__file__).parents[1] / "src"
MOST_FILES_IN_A_FOLDER = 30
MOST_FILES_IN_A_CIRCLE = 10

# A type's bounds are expressions, and an expression has a type and names symbols. Looking a name
# up makes its symbol, whose declaration looks up further names.
TIED_BY_THE_GRAMMAR = [
    {"semantics.expressions", "semantics.symbols"},
    {"names.scopes", "names.derived_types", "names.procedures", "names.variables"},
]


def circles():
    """Imports count wherever they stand: in a function, or under TYPE_CHECKING."""
    graph = grimp.build_graph("accfort", cache_dir=None)
    found = {
        frozenset(graph.find_upstream_modules(name) & graph.find_downstream_modules(name) | {name})
        for name in graph.modules
    }
    return {circle for circle in found if len(circle) > 1}


def test_no_folder_is_a_heap():
    files = (p for p in SOURCE.rglob("*") if p.is_file() and p.parent.name != "__pycache__")
    sizes = Counter(str(path.parent.relative_to(SOURCE)) for path in files)
    assert sizes
    assert not {folder: size for folder, size in sizes.items() if size > MOST_FILES_IN_A_FOLDER}


def test_only_the_grammar_ties_files_in_a_circle_of_imports():
    found = circles()
    assert max(map(len, found)) <= MOST_FILES_IN_A_CIRCLE
    assert found == {
        frozenset(f"accfort.fortran.{name}" for name in names) for names in TIED_BY_THE_GRAMMAR
    }
