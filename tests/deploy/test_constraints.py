import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("system", "machine"), [("linux", "x86_64"), ("darwin", "arm64"), ("darwin", "x86_64")]
)
def test_each_platform_has_one_pin_that_meets_each_requirement(system, machine):
    def applying(lines):
        platform = {"sys_platform": system, "platform_machine": machine}
        return [each for each in map(Requirement, lines) if not each.marker or each.marker.evaluate(platform)]

    pins = applying((ROOT / "constraints.txt").read_text().splitlines())
    for needed in applying(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]):
        [[pinned]] = [pin.specifier for pin in pins if pin.name == needed.name]
        assert pinned.version in needed.specifier, needed
