"""Read a TOML file into a model, with messages that name the key and suggest the near miss."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from gatekeeper.errors import GatekeeperError, InputError, near_miss

Model = TypeVar("Model", bound=BaseModel)

FORMAT_FAULT = "must be the number 1. A file of a later format needs a later Gatekeeper."
# Where pydantic would speak of Python's types, and not of TOML's.
_PROBLEMS = {
    "missing": "is needed.",
    "model_type": "must be a table, as in { key = value }.",
    "dict_type": "must be a table, as in { key = value }.",
    "tuple_type": "must be a list, in square brackets.",
}


def read_toml(path: Path, error: type[GatekeeperError] = InputError) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as cause:
        raise error(f"{path}: cannot be read: {cause.strerror}.") from None
    except UnicodeDecodeError:
        raise error(f"{path}: is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as cause:
        raise error(f"{path}: is not valid TOML: {cause}.") from None


def validated(
    model: type[Model],
    document: Mapping[str, Any],
    where: str,
    error: type[GatekeeperError] = InputError,
) -> Model:
    try:
        return model.model_validate(document)
    except ValidationError as cause:
        # A misspelt key also leaves a required one missing; the misspelling is the news.
        fault = min(cause.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    path = [str(part) for part in fault["loc"]]
    if fault["type"] == "extra_forbidden":
        problem = f"unknown key. {near_miss(path[-1], _keys_at(model, path[:-1]))}"
    elif path == ["format"]:
        problem = FORMAT_FAULT
    else:
        said = fault["msg"].removeprefix("Value error, ").rstrip(".") + "."
        problem = _PROBLEMS.get(fault["type"], said)
    raise error(": ".join(filter(None, (where, ".".join(path), problem))))


def _keys_at(model: type[BaseModel], path: list[str]) -> list[str]:
    parts = iter(path)
    for part in parts:
        annotation = model.model_fields[part].annotation
        if getattr(annotation, "__origin__", None) in (dict, tuple, list):
            next(parts, None)  # the user's own name or index for an entry
        model = _model_in(annotation) or model
    return list(model.model_fields)


def _model_in(annotation: object) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
