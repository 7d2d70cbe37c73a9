"""The manual's examples run, its links lead somewhere, and its command reference is current.

A `toml` block whose first line is `# name.toml` is written to that file. `sh` lines that start
with `gatekeeper` are run, and so are `python` blocks. `console` and `py` blocks are only shown.
"""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from gatekeeper.workflows.demo.dementia import simulate_cohort

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
RUNNABLE = ["README.md", "checking.md", "policies.md", "plugins.md", "review.md", "pipelines.md"]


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
                assert run.exit_code in (0, 1, 3, 5), f"{line}: {run.stderr}"
                ran += 1
    assert ran


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_to_a_file(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_command_reference_is_current():
    reference = runpy.run_path(ROOT / "scripts" / "command_reference.py")["reference"]()
    assert (ROOT / "docs" / "commands.md").read_text() == reference, "run `make docs`"
