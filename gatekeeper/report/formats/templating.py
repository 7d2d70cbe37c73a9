"""Fill the templates. An organisation's own override the shipped ones by name, in a sandbox."""

import base64
import re
from functools import cache, partial
from pathlib import Path
from traceback import extract_tb
from types import ModuleType, SimpleNamespace

from jinja2 import FileSystemLoader, StrictUndefined, TemplateSyntaxError
from jinja2.loaders import ChoiceLoader, PrefixLoader, split_template_path
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup
from pydantic import BaseModel

from gatekeeper.errors import InputError
from gatekeeper.model.record import Stored
from gatekeeper.model.verdict import Group
from gatekeeper.report import wording
from gatekeeper.report.annex import Annex, guidance_in
from gatekeeper.report.charts import drawing
from gatekeeper.report.disclosed import Disclosed
from gatekeeper.report.overview import Overview, gravest
from gatekeeper.report.references import CrossReferences
from gatekeeper.system.resources import TEMPLATES

_IMAGES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".svg": "svg+xml"}


class _Sandbox(ImmutableSandboxedEnvironment):
    def is_safe_attribute(self, obj: object, attr: str, value: object) -> bool:
        # pydantic's own methods read files and unpickle.
        is_pydantics = isinstance(obj, BaseModel) and attr in vars(BaseModel)
        return not is_pydantics and super().is_safe_attribute(obj, attr, value)


def render_html(disclosed: Disclosed, templates: Path | None = None) -> str:
    """Self-contained: it fetches nothing. Unlike the PDF, its tables hold every column."""
    return fill("dossier.html", disclosed, templates, medium="screen", scale=1.0)


def notebook_view(disclosed: Disclosed) -> str:
    """In a frame of its own, so that its styles and the notebook's leave each other alone."""
    return fill("notebook.html", disclosed, None, page=render_html(disclosed))


def fill(template: str, record: Stored, templates: Path | None, **context: object) -> str:
    if isinstance(record, Disclosed):
        texts = guidance_in([*filter(None, [templates]), TEMPLATES])
        views = {"overview": Overview(record), "related": CrossReferences(record)}
        context |= {**views, "annex": Annex(record, texts)}
    try:
        return _environment(templates).get_template(template).render(record=record, **context)
    except Exception as cause:
        if templates is None:
            raise
        raise InputError(f"{_place(cause, templates)}: cannot be used: {cause}") from None


@cache
def compile_shipped(name: str = "dossier.html") -> None:
    """A template, and those that it names."""
    _shipped().get_template(name)
    source = (TEMPLATES / name).read_text(encoding="utf-8")
    for other in re.findall(r'{%-? (?:extends|from|import|include) "([^"]+)"', source):
        compile_shipped(other)


def _place(cause: Exception, templates: Path) -> str:
    if isinstance(cause, TemplateSyntaxError):
        return f"{cause.filename}, line {cause.lineno}"
    frames = [f for f in extract_tb(cause.__traceback__) if templates in Path(f.filename).parents]
    return f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else str(templates)


def _environment(templates: Path | None) -> _Sandbox:
    if templates is None:
        return _shipped()
    if not templates.is_dir():
        raise InputError(f"{templates}: is not a folder. Give the folder that holds the templates.")
    return _sandbox([templates, TEMPLATES])


@cache
def _shipped() -> _Sandbox:
    return _sandbox([TEMPLATES])


def _sandbox(folders: list[Path]) -> _Sandbox:
    shipped = PrefixLoader({"shipped": FileSystemLoader(TEMPLATES)})
    environment = _Sandbox(
        loader=ChoiceLoader([FileSystemLoader(folders, encoding="utf-8-sig"), shipped]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_finalized,
    )
    environment.globals.update(
        say=_own(wording),
        draw=_own(drawing),
        gravest=gravest,
        groups=[*Group],
        image=partial(_image, folders),
    )
    return environment


def _own(module: ModuleType) -> SimpleNamespace:
    """The module itself would lead a template to everything that it imports."""
    return SimpleNamespace(**{name: getattr(module, name) for name in module.__all__})


def _finalized(value: object) -> object:
    is_text = isinstance(value, str) and not isinstance(value, Markup)
    return wording.printable(str(value)) if is_text else value


def _image(folders: list[Path], name: str) -> str:
    """A picture among the templates as a data URI, or nothing where there is none."""
    for path in (folder.joinpath(*split_template_path(name)) for folder in folders):
        if path.suffix.lower() in _IMAGES and path.is_file():
            content = base64.b64encode(path.read_bytes()).decode()
            return f"data:image/{_IMAGES[path.suffix.lower()]};base64,{content}"
    return ""
