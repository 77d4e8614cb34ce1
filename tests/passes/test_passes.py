"""What the passes make of the source and IR files in these folders; the checks are in the files.

The folders are those of src/accfort/passes.
"""

import re
from pathlib import Path

import pytest

from accfort.passes.pipeline import PASSES

HERE = Path(__file__).parent
FILES = sorted(
    path
    for path in [*HERE.rglob("*.[fF]90"), *HERE.rglob("*.mlir")]
    if path.parent.name != "remarks"
)


@pytest.mark.parametrize("path", FILES, ids=lambda path: str(path.relative_to(HERE)))
def test_text(path, check_text):
    check_text(path)


@pytest.mark.parametrize("name", sorted(PASSES))
def test_each_pass_has_a_file_in_its_folder(name):
    folder = HERE.joinpath(*PASSES[name].run.__module__.split(".")[2:-1])
    stem = re.sub(r"^(acc|cpu|cuf|gpu|simt)-", "", name).replace("-", "_")
    assert any(path.parent == folder and path.stem.startswith(stem) for path in FILES)
