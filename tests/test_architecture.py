"""What import-linter cannot say: which names are public, and that no two classes share one."""

import ast
import pkgutil
import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]


def nodes(*folders):
    files = (file for folder in folders for file in (ROOT / folder).rglob("*.py"))
    return [node for file in files for node in ast.walk(ast.parse(file.read_text()))]


def public_names():
    listing = (ROOT / "docs/plugins.md").read_text().partition("## The public names")[2]
    rows = (re.findall(r"`([\w.]+)`", line) for line in listing.splitlines() if line[:3] == "| `")
    return {f"{module}.{name}" for module, *names in rows for name in names}


def test_plugins_import_only_the_documented_names():
    imported = {
        ".".join(filter(None, (getattr(node, "module", None), each.name)))
        for node in nodes("plugins")
        if isinstance(node, ast.Import | ast.ImportFrom)
        for each in node.names
    }
    ours = {name for name in imported if name.partition(".")[0] == "gatekeeper"}
    assert "gatekeeper.plugin.Table" in ours
    assert ours - public_names() == set()


def test_each_public_name_exists():
    assert all(pkgutil.resolve_name(name) is not None for name in public_names())


def test_no_two_classes_share_a_name():
    classes = Counter(n.name for n in nodes("gatekeeper", "plugins") if isinstance(n, ast.ClassDef))
    assert [name for name, count in classes.items() if count > 1] == []
