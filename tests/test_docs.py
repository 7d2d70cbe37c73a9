"""The manual's examples run, its links lead somewhere, and the names that it gives exist.

A `toml` block whose first line is `# name.toml` is written to that file. `sh` lines that start
with `gatekeeper` are run, and so are `python` blocks. `console` and `py` blocks are only shown.
A command must exit with 0, or with the code in a comment such as `# exits with 1`.
"""

import hashlib
import pkgutil
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import click
import pytest

from gatekeeper.cli.main import gatekeeper
from gatekeeper.data.declared import load_schema
from gatekeeper.plugin.registry import installed
from gatekeeper.policy.load import load_policy
from gatekeeper.trust.keys.x509 import key_id
from gatekeeper.workflows.demo.appointments import simulate_appointments
from gatekeeper.workflows.demo.dementia import simulate_cohort
from tests.trust.authorities import issue
from tests.trust.browsers import write_decision

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.S | re.M)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.S | re.M)


def command_lines(text):
    """Each with the home that it sets, if any."""
    pattern = r"^(?:\$ )?(?:GATEKEEPER_HOME=(\S+) )?gatekeeper (.*)"
    return re.findall(pattern, text.replace("\\\n", ""), re.M)


def three_tables():
    for seed, name in enumerate(("real", "synthetic", "holdout")):
        simulate_cohort(400, seed).to_csv(f"{name}.csv", index=False)


def raw_export():
    """As a European spreadsheet saves it, with a record number."""
    export = simulate_cohort(1600, 0)
    export.insert(0, "Patient ID", [f"P{number:05}" for number in range(len(export))])
    export.to_csv("export.csv", index=False, sep=";", decimal=",", encoding="utf-8-sig")


def clinic():
    Path("clinic").mkdir()
    for name, table in simulate_appointments(300, 0).items():
        table.to_csv(f"clinic/{name}.csv", index=False)


INPUTS = {"README.md": raw_export, "linked.md": clinic}
SEQUELS = {"approvals.md": ["ledger.md", "keys.md"]}  # they go on with the same files and home
NOT_RUN = ["installing.md", "cluster.md"]  # they need an installation or a cluster
RUNNABLE = [
    page
    for page in PAGES
    if {"sh", "python"} & {language for language, _ in blocks(page)}
    and not any(page.name in names for names in (NOT_RUN, *SEQUELS.values()))
]


def approve_in_a_browser(file):
    """Save what the approver would send back, and return the fingerprint that they read out."""
    key = issue("Privacy officer")
    dossier = hashlib.sha256(Path("dossier/result.json").read_bytes()).hexdigest()
    write_decision(Path(file), key, dossier, "privacy-officer")
    return key_id(key.certificate)[:16]


def run_command(cli, home, line):
    words = shlex.split(line, comments=True)
    if "--fingerprint" in words:
        words[words.index("--fingerprint") + 1] = approve_in_a_browser(words[2])
    run = cli(*words, env={"GATEKEEPER_HOME": home} if home else None)
    expected = re.search(r"#.*exits with (\d)", line)
    assert run.exit_code == (int(expected[1]) if expected else 0), f"{line}: {run.output}"


@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: page.name)
def test_the_examples_run(page, cli, monkeypatch):
    monkeypatch.setenv("GATEKEEPER_BACKUP_PASSPHRASE", "four quite ordinary words")
    INPUTS.get(page.name, three_tables)()
    pages, ran = [page, *(DOCS / name for name in SEQUELS.get(page.name, ()))], 0
    for language, text in (block for each in pages for block in blocks(each)):
        if language == "toml" and (named := re.match(r"# (\S+\.toml)\n", text)):
            Path(named[1]).write_text(text)
        elif language == "python":
            exec(text, {})
            ran += 1
        elif language == "sh":
            for home, line in command_lines(text):
                run_command(cli, home, line)
                ran += 1
    assert ran


@each_page
def test_each_policy_and_schema_is_valid(page, tmp_path):
    for text in (text for language, text in blocks(page) if language == "toml"):
        keys = tomllib.loads(text)
        if keys.keys() & {"extends", "rules", "settings"}:
            base = "" if "extends" in keys else 'extends = "standard"\n'
            (file := tmp_path / "policy.toml").write_text(base + text)
            assert load_policy(file, installed()).rules
        elif not keys.keys() & {"real", "texts", "project"}:  # gatekeeper.toml, an annex, a package
            assert load_schema(keys) != load_schema(None)


def options_by_command(command=gatekeeper, path=()):
    context = click.Context(command)
    found = {path: {name for option in command.get_params(context) for name in option.opts}}
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            found |= options_by_command(command.get_command(context, name), (*path, name))
    return found


@each_page
def test_each_option_exists(page):
    options = options_by_command()
    for _, line in command_lines(page.read_text()):
        words = shlex.split(line, comments=True)
        known = options.get(tuple(words[:2])) or options[words[0],]
        assert {word for word in words if word.startswith("--")} <= known, line
    named = set(re.findall(r"`(?:[a-z]+ )*(--[a-z-]+)", prose(page)))
    others = {"--dashboard-address", "--network"}  # Dask's and Docker's
    assert named - others - set().union(*options.values()) == set()


@each_page
def test_each_measure_exists(page):
    measures = set(installed().measures)
    metrics = "|".join({name.partition(".")[0] for name in measures})
    named = re.findall(rf"`((?:{metrics})\.(?!py|toml|csv|md|html|json)\w+)`", prose(page))
    assert set(named) - measures == set()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_each_link_leads_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


@each_page
def test_each_name_can_be_imported(page):
    names = set(re.findall(r"(?<![\w/-])gatekeeper(?:\.\w+)+", page.read_text()))
    for module, listed in re.findall(r"from (gatekeeper[\w.]*) import ([\w, ]+)", page.read_text()):
        names |= {f"{module}.{name.strip()}" for name in listed.split(",")}
    for name in names - {"gatekeeper.toml", "gatekeeper.tar.gz"}:
        assert pkgutil.resolve_name(name), name


def test_the_command_reference_is_current():
    # In a process of its own, since click keeps the help option of a command's first run.
    script = [sys.executable, ROOT / "scripts" / "command_reference.py"]
    reference = subprocess.run(script, capture_output=True, check=True).stdout.decode()
    assert (DOCS / "commands.md").read_text() == reference, "run `make docs`"
