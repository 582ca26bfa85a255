"""Shadertoy shaders as GLSL files: siblings that are named for their tabs, and the VS Code extension's directives."""

import functools
import logging
import os
import re
from collections.abc import Iterator, Mapping, Set
from dataclasses import replace
from pathlib import Path
from typing import Any

import passwright as pw

from ..pictures import is_file, reading
from . import stacks
from .tabs import MAX_TABS, NO_KEYS, Tab

_BUFFER = r"buf(?:fer)?[ ._-]*(?P<letter>[a-d])"
_TAB_NAME = re.compile(
    rf"(?:(?P<stem>.*?)[ ._-]+)??(?:(?P<image>(?:main[ ._-]?)?image|main)|(?P<common>common)|{_BUFFER})"
)
_WIRING = re.compile(rf"\W*ichannel(?P<number>[0-3])\W+(?:is\s+)?{_BUFFER}\b", re.IGNORECASE)
_CHANNEL = re.compile(r"""#\s*iChannel(\d)\s*(?:::\s*(\w+))?\s*(["'])(.*?)\3""")
_UNIFORM = re.compile(r"#\s*iUniform\s+(\w+\s+\w+)\s*(=.*?)?\s*(?:\bin\s*\{(.*)\})?\s*(?:\bstep\b.*)?;?")
_DIRECTIVES = re.compile(r"i(Channel\d|Uniform|Keyboard|FirstPersonControls)|StrictCompatibility")


def siblings(file: Path) -> dict[str, Path]:
    """The image's other tabs, such as `fluid_common.glsl` and `fluid.bufA.glsl` for `fluid.glsl`."""
    stem, tab = _split(file.stem)
    try:
        names = os.listdir(file.parent) if tab in ("", "image") else []  # noqa: PTH208 (paths are slow to make)
    except OSError:
        names = []
    return {other: file.parent / name for own, other, name in _other_tabs(tuple(names)) if own == stem}


@functools.lru_cache(16)
def _other_tabs(names: tuple[str, ...]) -> list[tuple[str, str, str]]:
    """The shader, the tab and the name of each file that is no image. Every shader of a folder asks for the same."""
    paths = (path for path in sorted(map(Path, names)) if path.suffix.lower() in pw.Convention.suffixes)
    named = ((*_split(path.stem), path.name) for path in paths)
    return [each for each in named if each[1] not in ("", "image")]


@functools.lru_cache(4096)
def _split(stem: str) -> tuple[str, str]:
    """The shader's name and the tab's."""
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", stem).lower()
    if not (found := _TAB_NAME.fullmatch(words)):
        return words, ""
    return found["stem"] or "", "image" if found["image"] else found["common"] or f"buffer_{found['letter']}"


def behind_common(source: pw.Source, common: Path | None = None) -> pw.Source:
    common = common or (siblings(source.files[0]).get("common") if source.files else None)
    if common is None or common.resolve() in [file.resolve() for file in source.files]:
        return source
    # A #version comes first, wherever the code was split.
    version = source.directives("version")[:1]
    head = [pw.Source(_text(source, line), (line[0].position,)) for line in version]
    whole = sum([*head[1:], pw.Source.read(common)], head[0]) if head else pw.Source.read(common)
    whole += source.edited({token: "" for line in version for token in line})
    return replace(whole, files=(*source.files, *whole.files))


def parts(source: pw.Source) -> Iterator[Path]:
    yield from siblings(source.files[0]).values()
    for _, found in _channel_lines(source):
        path = source.files[0].parent / _local(found[4])
        if not found[2] and path.suffix.lower() in pw.Convention.suffixes and is_file(path):
            yield path


def tabs(source: pw.Source, given: Mapping[str, Path]) -> list[Tab]:
    """Buffers that are named for their tabs run from A to D. Others run before the first tab that reads them."""
    image = source.files[0]
    named = {**siblings(image), **given}
    common = named.pop("common", None)
    names = {path.resolve(): name for name, path in sorted(named.items())} | {image.resolve(): "image"}
    done: list[Tab] = []
    guessed: set[int] = set()

    def name_of(path: Path) -> str:
        if (real := path.resolve()) not in names:
            if len(names) >= MAX_TABS:
                raise pw.PasswrightError(f"a shader has at most {MAX_TABS} buffers")
            own, name = pw.Source.read(path), re.sub(r"\W+", "_", path.stem)
            names[real] = name + f"_{len(names)}" * (name in names.values())
            add(own, names[real])
        return names[real]

    def add(own: pw.Source, name: str) -> None:
        whole = behind_common(own, common) if common else own
        # With nothing to say otherwise, channel 0 reads Buffer A, channel 1 Buffer B, and so on.
        usual = {number: f"buffer_{letter}" for number, letter in enumerate("abcd") if f"buffer_{letter}" in named}
        stated = {int(x["number"]): f"buffer_{x['letter'].lower()}" for x in _wiring_comments(own)}
        channels = {number: pw.Channel(buffer=buffer) for number, buffer in (usual | stated).items() if buffer in named}
        directed, cubes = _channels(whole, name, name_of)
        keyboard = pw.Channel(picture=NO_KEYS, varies=False)
        directed = {
            number: keyboard for number in range(4) if number not in stated and _is_keyboard(own, number)
        } | directed
        guessed.update(n for n in usual.keys() - stated.keys() - directed.keys() if f"iChannel{n}" in whole.names)
        done.append(Tab(name, _without_directives(whole), channels | directed, stacks.stated_in(own) | cubes))

    for name, path in sorted(named.items()):
        add(pw.Source.read(path), name)
    add(source, "image")
    _require_all_read(done, named.keys() - given.keys(), image)
    if guessed and named.keys() - given.keys() - {"buffer_a"}:  # with one buffer, there is little else that it could be
        taken = ", ".join(f"iChannel{number} is Buffer {'ABCD'[number]}" for number in sorted(guessed))
        advice = "if a file differs, say so in it with a comment such as `// iChannel0: Buffer B`"
        logging.getLogger("passwright").warning("%s: assuming that %s; %s", image, taken, advice)
    return done


def _require_all_read(tabs: list[Tab], buffers: Set[str], image: Path) -> None:
    """A buffer that the image doesn't depend on shows that the channels were wired otherwise at home."""
    reached = {"image"}
    for _ in tabs:
        for tab in (tab for tab in tabs if tab.name in reached):
            reached |= {each.buffer for number, each in tab.channels.items() if f"iChannel{number}" in tab.source.names}
    if unread := sorted(buffers - reached):
        comment = f"// iChannel0: Buffer {unread[0][-1].upper()}"
        advice = f"in each file, say what its channels read with comments such as `{comment}`"
        raise pw.PasswrightError(f"{image}: can't tell which channel reads {unread[0]}; {advice}")


def _wiring_comments(source: pw.Source) -> Iterator[re.Match[str]]:
    """Such as `// iChannel0: Buffer A`."""
    lines = (line for comment in source.lexed().comments for line in comment.text.split("\n"))
    return filter(None, map(_WIRING.match, lines))


def _is_keyboard(source: pw.Source, number: int) -> bool:
    """Whether a comment says so, or else every use of the channel fetches from rows 0 to 2 and speaks of a key."""
    channel = f"iChannel{number}"
    if any(re.search(rf"{channel}\W+(is\s+)?(the\s+)?keyboard", x.text, re.I) for x in source.lexed().comments):
        return True
    uses = [_text(source, line) for line in source.lexed().lines if any(token.text == channel for token in line)]
    fetch = rf"texelFetch\s*\(\s*{channel}\s*,\s*ivec2\s*\([^,]+,\s*[012]\s*\)"
    return bool(uses) and all("key" in use.lower() and re.search(fetch, use) for use in uses)


def _text(source: pw.Source, line: list[Any]) -> str:
    return source.text[line[0].start : line[-1].end]


def _local(address: str) -> str:
    return address.removeprefix("file://")


def _channel_lines(source: pw.Source) -> Iterator[tuple[Any, re.Match[str]]]:
    for line in (line for number in range(10) for line in source.directives(f"iChannel{number}")):
        # An address in single quotes would end at its "//", as a comment.
        if not (found := _CHANNEL.match(source.text, line[0].start)):
            raise pw.PasswrightError(f'{line[0].position}: write #{line[1].text} "file://NAME", or "self"')
        yield line[0].position, found


def _channels(source: pw.Source, own_name: str, name_of: Any) -> tuple[dict[int, pw.Channel], dict[int, Any]]:
    """Those that directives give: the 2D ones, and the cube maps."""
    channels: dict[int, pw.Channel] = {}
    settings: dict[int, dict[str, str]] = {}
    for position, found in _channel_lines(source):
        number, setting, value = int(found[1]), found[2], found[4]
        path = Path(position.file).parent / _local(value)
        if setting == "Type" and value not in ("Texture2D", "CubeMap"):
            raise pw.PasswrightError(f"{position}: iChannel{number} needs a {value}, which a shader can't be given")
        if setting == "WrapMode" and value not in ("Clamp", "Repeat", "Mirror"):
            raise pw.PasswrightError(f'{position}: a WrapMode is "Clamp", "Repeat" or "Mirror", not {value!r}')
        if setting:
            settings.setdefault(number, {})[setting] = value.lower()
        elif _local(value) == "self":
            channels[number] = pw.Channel(buffer=own_name)
        elif path.suffix.lower() in pw.Convention.suffixes and "://" not in _local(value):
            if not is_file(path):
                raise pw.PasswrightError(f"{position}: there is no GLSL file {str(path)!r}")
            channels[number] = pw.Channel(buffer=name_of(path))
        else:
            channels[number] = reading(pw.Channel(), _local(value), Path(position.file).parent, position)
    channels = {number: _sampled(each, settings.get(number, {})) for number, each in channels.items()}
    cubes = [number for number, each in settings.items() if each.get("Type") == "cubemap"]
    return channels, {number: _as_cube(channels.pop(number, pw.Channel()), source.origin(0).file) for number in cubes}


def _as_cube(channel: pw.Channel, place: str) -> stacks.StackChannel:
    if channel.buffer:
        raise pw.PasswrightError(f"{place}: a buffer that is a cube map is not supported")
    options = replace(stacks.USUAL, filter=channel.sampling.filter) if channel.sampling else stacks.USUAL
    if channel.file is None:
        return stacks.StackChannel(stacks.CUBE, options, missing=channel.missing)
    return stacks.reading(stacks.CUBE, stacks.face_files(channel.file), options, place, flip=False)


def _sampled(channel: pw.Channel, settings: Mapping[str, str]) -> pw.Channel:
    """The extension's defaults: bilinear, and pictures repeat."""
    minify, magnify = settings.get("MinFilter", ""), settings.get("MagFilter", settings.get("MaxFilter", ""))
    kind: Any = "nearest" if (magnify or minify) == "nearest" else "mipmap" if "mipmap" in minify else "linear"
    wrap: Any = settings.get("WrapMode", "clamp" if channel.buffer else "repeat")
    return replace(channel, sampling=pw.Sampling(kind, wrap))


def _without_directives(source: pw.Source) -> pw.Source:
    """#iUniform becomes a uniform, with its range in a comment."""
    changes: dict[Any, str] = {}
    for line in source.lexed().lines:
        if line[0].text == "#" and line[1:] and _DIRECTIVES.fullmatch(line[1].text):
            changes |= dict.fromkeys(line, "")
            if line[1].text == "iUniform":
                text = " ".join(_text(source, line).split())  # a long run of spaces would stall the pattern
                if not (found := _UNIFORM.fullmatch(re.sub(r"\bcolor3\b", "vec3", text))):
                    raise pw.PasswrightError(f"{line[0].position}: write #iUniform float NAME = 1.0 in {{ 0.0, 5.0 }}")
                changes[line[0]] = f"uniform {found[1]} {found[2] or ''};" + f" /* range({found[3]}) */" * bool(
                    found[3]
                )
    return source.edited(changes) if changes else source
