"""From a `[[pass]]` table to a pass."""

import re
from pathlib import PurePath
from typing import Any, get_args

from ..errors import PasswrightError
from ..registry import Registry
from ..technique.base import Pass
from ..technique.calling import blaming
from ..technique.parameters import IMAGE_NAME
from .assets import Assets
from .table import Table


def build_pass(table: Table, registry: Registry, assets: Assets) -> Pass:
    fields = dict(table.values)
    use = fields.pop("use", None)
    if not isinstance(use, str):
        raise table.error('a pass needs `use = "NAME"`; `passwright passes` lists the names', "use")
    with table.blamed("use"):
        kind = registry[use]
    for key, shape in kind.parameters().items():
        if key not in fields:
            continue
        if isinstance(fields[key], dict) and not fields[key] and shape.optional:
            fields[key] = None  # TOML has no null
        elif shape.kind == "image" and not (isinstance(fields[key], str) and re.fullmatch(IMAGE_NAME, fields[key])):
            fields[key] = assets.picture(table, key)
        elif _holds_paths(kind.model_fields[key].annotation):
            assets.files.update(paths := table.paths(key))
            fields[key] = paths if isinstance(fields[key], list) else paths[0]
    with table.blamed():
        technique = _construct(kind, fields)
        with blaming(technique):
            assets.files.update(technique.source().files)
    return technique


def _holds_paths(annotation: Any) -> bool:
    if isinstance(annotation, type) and not get_args(annotation):
        return issubclass(annotation, PurePath)
    return any(map(_holds_paths, get_args(annotation)))


def _construct(kind: type[Pass], fields: dict[str, Any]) -> Pass:
    try:
        return kind(**fields)
    except (PasswrightError, MemoryError):
        raise
    except Exception as error:  # from a validator of the pass's author
        raise PasswrightError(f"pass {kind.name!r}: {type(error).__name__}: {error}") from error
