"""-fcheck=bounds finds each mistake of shapes.f90, on its line."""

import re
from pathlib import Path

SOURCE = Path(__file__).with_name("shapes.f90")


def test_each_mistake_is_named(accfort, run, tmp_path):
    accfort("-fcheck=bounds", "-O0", SOURCE, "-o", "shapes")
    assert run(tmp_path / "shapes").stdout == "ok\n"
    mistakes = [
        (number, *found.groups())
        for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
        if (found := re.search(r"\bd\((\d+)\).* ! (.*)", line))
    ]
    assert mistakes
    for line, argument, message in mistakes:
        result = run(tmp_path / "shapes", argument, check=False)
        assert result.returncode > 0
        assert re.search(rf"shapes.f90:{line}:\d+: error: .*{re.escape(message)}", result.stderr)
