import re
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]


@pytest.mark.parametrize(
    ("name", "version", "system", "machine", "allowed"),
    [
        ("numba", "0.63.0", "darwin", "x86_64", False),
        ("numba", "0.62.1", "darwin", "x86_64", True),
        ("numba", "0.63.0", "darwin", "arm64", True),
        ("numba", "0.63.0", "win32", "AMD64", True),
        ("joblib", "1.4.2", "win32", "AMD64", False),
    ],
)
def test_pip_is_kept_from_releases_that_fail(name, version, system, machine, allowed):
    environment = {"sys_platform": system, "platform_machine": machine}
    bounds = [
        needed.specifier
        for needed in map(Requirement, PROJECT["dependencies"])
        if needed.name == name and (needed.marker is None or needed.marker.evaluate(environment))
    ]
    assert all(version in bound for bound in bounds) == allowed


def test_imports_follow_the_order_that_the_manual_gives():
    root = Path(__file__).parents[1]
    table = (root / "docs" / "architecture.md").read_text("utf-8").split("## Words")[0]
    order = re.findall(r"`(\w+)(?:/|\.py)`", "".join(re.findall(r"^\|[^|]*\|", table, re.M)))
    for file in (root / "src" / "raschreport").rglob("*.py"):
        if file != root / "src" / "raschreport" / "__init__.py":
            part = file.relative_to(root / "src" / "raschreport").parts[0].removesuffix(".py")
            source = re.sub(r"if TYPE_CHECKING:\n(?:    .*\n|\n)+", "", file.read_text("utf-8"))
            used = re.findall(r"from raschreport\.(\w+)", source)
            used += (
                ", ".join(re.findall(r"^ *from raschreport import (.+)", source, re.M))
                .replace(",", " ")
                .split()
            )
            assert max(map(order.index, [part, *used])) == order.index(part), file
