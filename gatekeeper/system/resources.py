"""Where the shipped policies and templates are."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel carries them inside the package; a checkout keeps them beside it.
_ROOT = _PACKAGE / "_data" if (_PACKAGE / "_data").is_dir() else _PACKAGE.parent

POLICIES = _ROOT / "policies"
TEMPLATES = _ROOT / "templates"
