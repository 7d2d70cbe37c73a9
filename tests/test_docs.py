"""The manual's examples run, its links lead somewhere, and its command reference is current.

A `toml` block whose first line is `# name.toml` is written to that file. `sh` lines that start
with `gatekeeper` are run, and so are `python` blocks. `console` and `py` blocks are only shown.
A command must exit with 0, or with the code in a comment such as `# exits with 1`.
"""

import pkgutil
import re
import runpy
import shlex
from pathlib import Path

import pytest

from gatekeeper.workflows.demo.dementia import simulate_cohort

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
RUNNABLE = [
    "README.md",
    "checking.md",
    "policies.md",
    "plugins.md",
    "review.md",
    "pipelines.md",
    "analyses.md",
    "differential-privacy.md",
    "audit.md",
]


@pytest.mark.parametrize("page", [p for p in PAGES if p.name in RUNNABLE], ids=lambda p: p.name)
def test_the_examples_run(page, cli, tmp_path):
    for seed, name in enumerate(("real", "synthetic", "holdout")):
        simulate_cohort(400, seed).to_csv(tmp_path / f"{name}.csv", index=False)
    ran = 0
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.S | re.M):
        if language == "toml" and (named := re.match(r"# (\S+\.toml)\n", text)):
            (tmp_path / named[1]).write_text(text)
        elif language == "python":
            exec(text, {})
            ran += 1
        elif language == "sh":
            for line in re.findall(r"^gatekeeper (.*)", text.replace("\\\n", ""), re.M):
                run = cli(*shlex.split(line, comments=True))
                expected = re.search(r"#.*exits with (\d)", line)
                assert run.exit_code == (int(expected[1]) if expected else 0), (
                    f"{line}: {run.output}"
                )
                ran += 1
    assert ran


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_to_a_file(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_name_can_be_imported(page):
    names = set(re.findall(r"(?<![\w/-])gatekeeper(?:\.\w+)+", page.read_text()))
    for module, listed in re.findall(r"from (gatekeeper[\w.]*) import ([\w, ]+)", page.read_text()):
        names |= {f"{module}.{name.strip()}" for name in listed.split(",")}
    for name in names - {"gatekeeper.toml", "gatekeeper.tar.gz"}:
        assert pkgutil.resolve_name(name), name


def test_the_command_reference_is_current():
    reference = runpy.run_path(ROOT / "scripts" / "command_reference.py")["reference"]()
    assert (ROOT / "docs" / "commands.md").read_text() == reference, "run `make docs`"
