"""Changing an outline from outside the file, as `--set blur.sigma=8` does."""

import difflib
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.errors import PasswrightError, suggest
from ...graph.expansion import default_draw
from ...pass_api.base import Pass
from ...pass_api.plugins.registry import Registry
from ...pass_api.tables import flat_keys
from .document import advise, parse
from .outline import SETTINGS, PipelineOutline
from .passes import class_of, flattened
from .table import KeyLocation, Table

#: `["blur.sigma=8"]`, or `{"blur.sigma": 8}`. A value that is empty, or None, removes the key.
Overrides = Mapping[str, Any] | Iterable[str]


def override(
    outline: PipelineOutline, overrides: Overrides, folder: Path, registry: Registry, *, may_add: bool
) -> None:
    """With `may_add`, a key of a pass that the outline lacks adds that pass."""
    open_passes = []  # those with a table of parameters
    for index, table in enumerate(outline.passes):
        with suppress(PasswrightError):  # building the pass says what is wrong with its name
            if (kind := registry[str(table.values.get("use"))]).parameter_table:
                outline.passes[index] = flattened(table, kind)
                open_passes.append((outline.passes[index], kind))
    for dotted, (value, advice) in _as_mapping(overrides).items():
        place = KeyLocation(f"setting {dotted!r}", folder, advice=advice)
        try:
            tables, key = _find(outline, dotted.split("."), registry, place, may_add)
        except PasswrightError as error:
            if not (tables := _with_entry(open_passes, dotted, registry)):
                problem = _no_such_entry(open_passes, dotted, registry) or str(error)
                raise replace(place, advice="").error(problem) from None
            key = dotted.split(".")
        is_camera = any(tables[0] is each for each in (outline.camera, *outline.cameras.values()))
        if is_camera and len(key) == 1 and value is not None and value is not False:
            outline.update_camera(Table(place, {key[0]: value}), tables[0])
        for table in tables:
            owner = next((kind for each, kind in open_passes if each is table), None)
            if owner and key[0] != "animate":  # each entry has its own place, and takes the place of its own track
                for found in flat_keys({".".join(key): value}, owner.parameter_table, owner.model_fields):
                    _assign(table, [found.name], found.value, place)
            else:
                _assign(table, key, value, place)


def _with_entry(passes: list[tuple[Table, type[Pass]]], dotted: str, registry: Registry) -> list[Table]:
    """The passes that a setting such as `uniforms.gain`, or just `gain`, is for."""
    found = []
    for table, kind in passes:
        name = dotted if dotted.partition(".")[0] == kind.parameter_table else f"{kind.parameter_table}.{dotted}"
        found += [table] * (name in class_of(table, registry, set()).model_fields)
    return found or [table for table, kind in passes if dotted.partition(".")[0] == kind.parameter_table]


def _no_such_entry(passes: list[tuple[Table, type[Pass]]], name: str, registry: Registry) -> str | None:
    """A plain name that is not a misspelt top-level key was most likely meant for a shader's uniform."""
    if not passes or "." in name:
        return None
    own = {f"{kind.name}.{key}": key for _, kind in passes for key in kind.model_fields if key != kind.parameter_table}
    if meant := next((dotted for dotted, key in own.items() if key == name), None):
        return f"it is a key of the pass, so write {meant}"
    fields = (key.partition(".") for table, _ in passes for key in class_of(table, registry, set()).model_fields)
    names = [entry for _, _, entry in fields if entry]
    if "time" in name.lower() and not difflib.get_close_matches(name, names):
        return "the time is the frame's; give it with --time"
    known = [*names, *difflib.get_close_matches(name, SETTINGS)]
    return f"the shader uses no uniform of that name; {suggest(name, known)}"


def _as_mapping(overrides: Overrides) -> dict[str, tuple[Any, str]]:
    """Each key's value, and the advice to give if it is refused."""
    if isinstance(overrides, Mapping):
        return {key: (value, "") for key, value in overrides.items()}
    return dict(map(_split, overrides))


def _split(assignment: str) -> tuple[str, tuple[Any, str]]:
    key, equals, text = (part.strip() for part in assignment.partition("="))
    if not key or not equals:
        raise PasswrightError(f"write a setting as KEY=VALUE, such as size=[640,480], not {assignment!r}")
    try:
        return key, (parse(f"value = {text}", key)["value"] if text else None, "")
    except PasswrightError:
        # Most likely the shell has taken the quotes from round it, so a word needs no advice.
        if text in ("None", "null", "nil"):
            return key, (text, f"; TOML has no None: write {key}= to remove the key")
        return key, (text, advise(f"={text}") if text[0] in "([-.0123456789" else "")


def _find(
    outline: PipelineOutline, parts: list[str], registry: Registry, place: KeyLocation, may_add: bool
) -> tuple[list[Table], list[str]]:
    """The tables that a dotted key starts by naming, and the rest of the key."""
    groups = {"pass": _by_name(outline.passes, "use", "output"), "mesh": _by_name(outline.meshes, "name")}
    head, *rest = _with_whole_name(parts, groups["mesh"])
    if not rest:
        if head not in SETTINGS:
            raise PasswrightError(f"give PASS.KEY, MESH.KEY, camera.KEY or a top-level key; {suggest(head, SETTINGS)}")
        return [outline.settings], parts
    if head == "cameras":
        rest = _with_whole_name(rest, outline.cameras)
        if len(rest) == 1 or rest[0] not in outline.cameras:
            raise PasswrightError(f"give cameras.NAME.KEY; {suggest(rest[0], outline.cameras)}")
        return [outline.cameras[rest[0]]], rest[1:]
    if head in ("camera", "images"):
        return [getattr(outline, head)], rest
    if head in groups:
        rest = _with_whole_name(rest, groups[head])
        if len(rest) == 1 and len(only := outline.passes if head == "pass" else outline.meshes) == 1:
            return only, rest
        if len(rest) == 1 or rest[0] not in groups[head]:
            raise PasswrightError(f"give {head}.NAME.KEY or {head}.INDEX.KEY; {suggest(rest[0], groups[head])}")
        return groups[head][rest[0]], rest[1:]
    known = {name: tables for group in groups.values() for name, tables in group.items() if not name.isdigit()}
    if head in known and all(head in group for group in groups.values()):
        raise PasswrightError(f"both a pass and a mesh are named {head!r}; start the key with 'pass.' or 'mesh.'")
    if head in known:
        return known[head], rest
    if head in registry and (added := _add_pass(outline, head, registry, place, may_add)):
        return [added], rest
    names = [*known, "camera", *(registry if may_add else ())]
    raise PasswrightError(f"the pipeline has no pass or mesh named {head!r}; {suggest(head, names)}")


def _with_whole_name(parts: list[str], names: Collection[str]) -> list[str]:
    """With the longest name that they start with as one part, since a name such as "Cube.001" has dots of its own."""
    end = next((end for end in range(len(parts) - 1, 1, -1) if ".".join(parts[:end]) in names), 1)
    return [".".join(parts[:end]), *parts[end:]]


def _by_name(tables: list[Table], *keys: str) -> dict[str, list[Table]]:
    found: dict[str, list[Table]] = {}
    for index, table in enumerate(tables):
        for name in {str(index), *(str(table.values[key]) for key in keys if key in table.values)}:
            found.setdefault(name, []).append(table)
    return found


def _add_pass(
    outline: PipelineOutline, use: str, registry: Registry, place: KeyLocation, may_add: bool
) -> Table | None:
    uses = [str(table.values.get("use")) for table in outline.passes]
    kinds = [registry[name].kind if name in registry else "" for name in uses]
    implied = bool(outline.meshes) and "draw" not in kinds and use == default_draw().name
    if not may_add and not implied:
        return None
    order = ["vertex", "surface", "draw", "image"]
    later = order[order.index(registry[use].kind) + (not getattr(registry[use], "precedes_lighting", False)) :]
    table = Table(place, {"use": use})
    outline.passes.insert(next((index for index, kind in enumerate(kinds) if kind in later), len(kinds)), table)
    return table


def _assign(table: Table, key: list[str], value: Any, place: KeyLocation) -> None:
    name = key[0]
    tracks = table.values.get("animate")
    if isinstance(tracks, dict) and name in tracks:  # or the track would undo the setting
        table.values["animate"] = _with(tracks, [name], None)
    table.values = _with(table.values, key, value)
    table.places[name] = place


def _with(values: Any, key: list[str], value: Any) -> dict[str, Any]:
    """A copy of nested tables with one key changed."""
    copy = dict(values) if isinstance(values, dict) else {}
    if key[1:]:
        copy[key[0]] = _with(copy.get(key[0]), key[1:], value)
    elif value is None:
        copy.pop(key[0], None)
    else:
        copy[key[0]] = value
    return copy
