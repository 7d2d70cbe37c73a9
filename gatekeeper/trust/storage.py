"""Read the small files that must open in every later release."""

import json
from typing import TypeVar, get_args

from gatekeeper.errors import InputError, UntrustedError
from gatekeeper.model.record import Stored

Content = TypeVar("Content", bound=Stored)


def require_known_format(version: object, newest: int, where: object) -> None:
    if isinstance(version, int) and version > newest:
        raise InputError(f"{where}: has format {version}, of a later Gatekeeper. Upgrade.")


def parse(model: type[Content], text: bytes | str, where: object) -> Content:
    """A model names the formats that it reads in the type of its field `format`."""
    try:
        document = json.loads(text)
        if isinstance(document, dict) and (field := model.model_fields.get("format")):
            require_known_format(document.get("format"), max(get_args(field.annotation)), where)
        return model.model_validate(document)
    except (ValueError, RecursionError):
        raise UntrustedError(f"{where}: is damaged, or is another kind of file.") from None
