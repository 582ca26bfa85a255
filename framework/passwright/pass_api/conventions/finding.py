"""Which convention a file follows, and which files of a folder are shaders."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path

from passwright_reference.glsl.frontend.lexer import Token
from passwright_reference.glsl.frontend.outline import Signature

from ...core.errors import PasswrightError, suggest
from ..source import Source
from .base import Convention, uncalled

Conventions = Mapping[str, Convention]


def suffixes(conventions: Conventions) -> tuple[str, ...]:
    return tuple(dict.fromkeys(suffix for each in conventions.values() for suffix in each.suffixes))


def candidates(source: Source, conventions: Conventions) -> list[Convention]:
    """Those that are surest of the file. One with an unknown suffix, or plain text, is shown to them all."""
    suffix = source.files[0].suffix.lower() if source.files else ""
    asked = [each for each in conventions.values() if suffix in each.suffixes] or conventions.values()
    scores = {each: each.detect(source) for each in asked}
    return [each for each, score in scores.items() if 0 < score == max(scores.values())]


def choose_convention(source: Source, conventions: Conventions, name: str | None = None) -> Convention:
    """The one of that `name`, or else the one that the file follows."""
    if name is not None:
        if name not in conventions:
            raise PasswrightError(f"unknown convention {name!r}; {suggest(name, conventions)}", ("convention",))
        return conventions[name]
    found, file = candidates(source, conventions), source.origin(0).file
    if len(found) == 1:
        return found[0]
    if found:
        entries = [(each.name, each.entry(source)) for each in found]
        both = " or ".join(f"{name}" + (f" ({at.name}, line {at.position.line})" if at else "") for name, at in entries)
        advice = f'say which with `convention = "{found[0].name}"`, or --set shader.convention={found[0].name}'
        raise PasswrightError(f"{file}: this could be {both}; {advice}", ("file",))
    if stray := _stray_character(source):
        problem = f"GLSL has no character {stray.text[:20]!a} outside comments"
        problem = "this is not plain text; save it as UTF-8" if "\0" in source.text else problem
        raise PasswrightError(f"{stray.position}: {problem}", ("file",))
    if "gl_Position" in source.names:
        advice = "give the fragment shader, or write it as a vertex pass, `void apply(inout Vertex v)`"
        raise PasswrightError(f"{file}: this is a vertex shader, which can't run by itself; {advice}", ("file",))
    headings = [pair for each in conventions.values() for pair in zip(each.entries, each.signatures(), strict=True)]
    for function in uncalled(source):
        if near := dict.fromkeys(f"`{text}`" for text, signature in headings if _is_meant_as(signature, function)):
            raise PasswrightError(f"{function.position}: an entry point must be {' or '.join(near)}", ("file",))
    wanted = ", ".join(dict.fromkeys(f"`{text}`" for text, _ in headings))
    problem = "has no entry point" if source.text.strip() else "is empty"
    raise PasswrightError(f"{file!r} {problem}; a shader defines one of {wanted}", ("file",))


def shaders_among(files: Iterable[Path], conventions: Conventions) -> tuple[list[Path], dict[Path, str]]:
    """The files that are run as shaders, and why each other file of GLSL is not. A broken shader counts as one."""
    entries = [signature for each in conventions.values() for signature in each.signatures()]
    files, shaders, unsure, included = list(files), [], [], set[Path]()
    left_out: dict[Path, str] = {}
    owners: dict[Path, Path] = {}
    for path in (path for path in files if path.suffix.lower() in suffixes(conventions)):
        holds_glsl = any(each.entries and path.suffix.lower() in each.suffixes for each in conventions.values())
        try:
            source = Source.read(path)
            found = candidates(source, conventions)
        except PasswrightError:  # loading it will say what is wrong
            shaders += [path] * holds_glsl
            continue
        included.update(file.resolve() for file in source.files[1:])
        if found:
            shaders.append(path)
            with suppress(PasswrightError):
                owners |= {part.resolve(): path for part in found[0].parts(source)}
        elif holds_glsl:
            left_out[path] = "it has no entry point, so it is taken for an include"
            unsure += [path] * (path.suffix.lower() in Convention.suffixes and _has_one_of(source, entries))
    shaders += [path for path in unsure if path.resolve() not in included]
    known = set(shaders)
    for path in files:
        owner = owners.get(path.resolve())
        if owner and owner != path and (owners.get(owner.resolve()) != path or str(owner) < str(path)):
            left_out[path] = f"it is part of {owner.name}"
        elif path in known:
            left_out.pop(path, None)
    return sorted(path for path in shaders if path not in left_out), left_out


def _stray_character(source: Source) -> Token | None:
    """Such as a no-break space from a web page, or the zeros of UTF-16. Either can hide an entry point."""
    tokens = (token for line in source.lexed().lines for token in line if token.kind == "symbol")
    return next((token for token in tokens if not (token.text.isascii() and token.text.isprintable())), None)


def _has_one_of(source: Source, entries: list[Signature]) -> bool:
    if _stray_character(source):
        called = re.findall(r"\b(\w+)\s*\(", source.text.replace("\0", ""))
        return any(entry.name in called for entry in entries)
    return any(_is_meant_as(entry, function) for function in uncalled(source) for entry in entries)


def _is_meant_as(entry: Signature, function: Signature) -> bool:
    """Whether it has an entry point's name, or its types and a slip of the name. A longer name is a helper's."""
    ours, theirs = (each.name.replace("_", "").lower() for each in (entry, function))
    is_slip = len(theirs) <= len(ours) and SequenceMatcher(None, ours, theirs).ratio() > 0.8
    return function.name == entry.name or (is_slip and (function.result, function.types) == (entry.result, entry.types))


def main_file(path: Path, conventions: Conventions) -> Path:
    """`path`, or if that is a folder, the one shader in it."""
    if not path.is_dir():
        return path
    files = sorted(file for file in path.iterdir() if file.is_file() and not file.name.startswith("."))
    if len(found := shaders_among(files, conventions)[0]) != 1:
        names = ", ".join(file.name for file in found[:3]) + ", ..." * (len(found) > 3)
        problem = f"holds {len(found)} shaders ({names}); name one" if found else "holds no shader"
        raise PasswrightError(f"the folder {str(path)!r} {problem}", ("file",))
    return found[0]


def with_prelude(source: Source, conventions: Conventions) -> Source:
    """A shader file behind what its host would declare, so that it compiles outside a pass.

    One with no entry point may be an include for any host, and gets that of the one whose names it uses most.
    """
    from .prelude import outside_a_pass

    found = candidates(source, conventions)
    return outside_a_pass(source, tuple(x.prelude_for(source) for x in found or conventions.values()), bool(found))
