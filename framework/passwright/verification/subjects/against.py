"""Finding the earlier version of each subject: what `--against` names."""

import contextlib
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ...core.errors import PasswrightError
from ...graph.authorship import is_built_in
from ...pass_api.base import Pass
from ...pass_api.glsl.plain import why_not_plain
from ...pass_api.source import FILE_NAME, read_source
from ..earlier.git import PREFIX, Checkout, check_out
from ..earlier.version import Earlier
from ..example import Example
from .subject import Subject

#: A file, a folder or "git:REV". With a path and a revision, the revision gives the GLSL files of passes' classes.
Against = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None
Read = Callable[[Path], Subject]


def with_earlier(subjects: Sequence[Subject], against: Against, read: Read) -> tuple[list[Subject], list[str]]:
    """The subjects with their earlier versions, and a note on each that has none."""
    given = [against] if isinstance(against, str | os.PathLike) else list(against or ())
    words = [os.fspath(each) for each in given]
    revisions = [word.removeprefix(PREFIX) for word in words if word.startswith(PREFIX)]
    paths = [Path(word) for word in words if not word.startswith(PREFIX)]
    if not given:
        return list(subjects), []
    if len(paths) > 1 or len(revisions) > 1 or "" in words:
        raise PasswrightError(f"against: give one file or folder, or {PREFIX}REV")
    if paths and not paths[0].exists():
        raise PasswrightError(
            f"against: there is no file or folder {str(paths[0])!r}; for a revision, write {PREFIX}REV"
        )
    if paths and len(subjects) > 1 and not paths[0].is_dir():
        raise PasswrightError(f"against: {str(paths[0])!r} is one file, for {len(subjects)} targets; give a folder")
    found, notes = [], []
    for subject in subjects:
        earlier = None if subject.error else _find(subject, next(iter(paths), None), next(iter(revisions), None), read)
        if isinstance(earlier, str):
            found.append(replace(subject, error=earlier))
            continue
        if earlier is None and not subject.error:
            notes.append(f"{subject.name} has no earlier version in {words[0]}, so it is verified by itself")
        files = subject.files | (earlier.files if earlier else frozenset())
        found.append(replace(subject, earlier=earlier, files=files))
    return found, notes


def _find(subject: Subject, old: Path | None, revision: str | None, read: Read) -> Earlier | str | None:
    """The earlier version, if there is one; or, for one file among many, why it can't be compared."""
    if subject.path is None or subject.own is None:
        if old is not None or revision is None:
            raise PasswrightError(
                f"against: {subject.name} is no file, so only {PREFIX}REV can name its earlier version"
            )
        return _of_classes(subject, revision)
    checkout = None
    if old is not None:
        old = _in_folder(old, subject) if old.is_dir() else old
    elif revision is not None:
        checkout = check_out(subject.path, revision)
        old = checkout.earlier(subject.path)
        for file in subject.files:
            checkout.borrow(file)
    try:
        earlier = _of_file(subject.own, read(old) if old else None, checkout)
    except PasswrightError as error:
        problem = f"the earlier version of {subject.name}: {checkout.with_git_paths(str(error)) if checkout else error}"
        if subject.one_of_many:
            return problem
        raise PasswrightError(problem) from None
    if old is not None and old.suffix.lower() != subject.path.suffix.lower():
        earlier = earlier.of(own_scene=False)  # a bare shader has no scene or picture to compare
    if revision is not None:
        earlier = _with_class_files(
            earlier, _own_kinds(subject.own.pipeline.passes), checkout.commit if checkout else revision
        )
    return earlier if earlier.old or earlier.glsl else None


def _in_folder(folder: Path, subject: Subject) -> Path | None:
    path = folder / (subject.within or Path(subject.path or "").name)
    return path if path.is_file() else None


def _of_file(new: Example, loaded: Subject | None, checkout: Checkout | None) -> Earlier:
    """With nothing `loaded`, the file is new, though the shaders that it names may not be."""
    old = (loaded and loaded.own) or new
    if checkout is not None:
        old = old._replace(pipeline=old.pipeline.replace(passes=[_at(checkout, each) for each in old.pipeline.passes]))
    if loaded is None and old == new:
        return Earlier()
    for technique in old.pipeline.passes:
        if not technique.has_any_reference() and (why := why_not_plain(technique)):
            raise PasswrightError(f"{technique.name!r} can't be a reference: {why}")
    return Earlier(new, old, {}, loaded.files if loaded else frozenset(), checkout)


def _at(checkout: Checkout, technique: Pass) -> Pass:
    """The pass with its paths moved into the checkout: an absolute one would still name today's file."""
    paths = {name: checkout.earlier(value) for name, value in vars(technique).items() if isinstance(value, Path)}
    changes = {name: path for name, path in paths.items() if path}
    return technique.replace(**changes) if changes else technique


def _of_classes(subject: Subject, revision: str) -> Earlier | None:
    """For a pass, or a pipeline that was made in Python. Only their GLSL files go back in time."""
    instance = (subject.technique,) if isinstance(subject.technique, Pass) else ()
    passes = subject.own.pipeline.passes if subject.own else instance
    kinds = [subject.kind] if subject.kind else _own_kinds(passes)
    named = [value for each in passes for value in vars(each).values() if isinstance(value, Path)]
    files = [*named, *filter(None, map(_glsl_file, kinds))]
    if not files:
        advice = 'Python is never run from an earlier revision, so move its GLSL to a file: glsl = Path("name.glsl")'
        raise PasswrightError(f"{PREFIX}{revision}: {subject.name} has no GLSL file to compare. {advice}")
    checkout = check_out(files[0], revision)
    own = subject.own
    if named and own is None:
        raise PasswrightError(f"{PREFIX}{revision}: verify the file {str(named[0])!r}, or a pipeline that runs it")
    earlier = _of_file(own, None, checkout) if own else Earlier()
    earlier = _with_class_files(earlier, kinds, checkout.commit)
    return earlier if earlier.old or earlier.glsl else None


def _own_kinds(passes: Iterable[Pass]) -> list[type[Pass]]:
    return [kind for kind in dict.fromkeys(map(type, passes)) if not is_built_in(kind)]


def _with_class_files(earlier: Earlier, kinds: Iterable[type[Pass]], revision: str) -> Earlier:
    for kind in kinds:
        checkout = None
        if file := _glsl_file(kind):
            with contextlib.suppress(PasswrightError):  # a plugin from elsewhere
                checkout = check_out(file, revision)
        if file and checkout and (old := checkout.earlier(file)):
            for included in read_source(kind).files:
                checkout.borrow(included)
            earlier = replace(earlier, glsl={**earlier.glsl, kind: old}, checkout=earlier.checkout or checkout)
    return earlier


def _glsl_file(kind: type[Pass]) -> Path | None:
    return read_source(kind).files[0] if isinstance(kind.glsl, Path) or FILE_NAME.fullmatch(kind.glsl) else None
