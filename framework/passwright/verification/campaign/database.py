"""Remembering where failures were found, in Hypothesis's example database, so that they run first next time."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from ...core.errors import PasswrightError
from ..subjects.subject import Subject
from ..tally import ExampleSeed

if TYPE_CHECKING:
    from hypothesis.database import ExampleDatabase

Database: TypeAlias = "ExampleDatabase | str | os.PathLike[str] | None"


def as_database(given: Database) -> "ExampleDatabase | None":
    from hypothesis.database import DirectoryBasedExampleDatabase, ExampleDatabase

    if isinstance(given, str | os.PathLike):
        if Path(given).exists() and not Path(given).is_dir():
            raise PasswrightError(f"database: {os.fspath(given)!r} is not a folder")
        return DirectoryBasedExampleDatabase(Path(given).absolute())
    if given is not None and not isinstance(given, ExampleDatabase):
        raise PasswrightError(f"database: give a folder, a Hypothesis ExampleDatabase or None, not {given!r:.80}")
    return given


@dataclass(frozen=True)
class OldFailures:
    """An entry is a few numbers, from which the example is generated again. So it holds no code and no path."""

    database: "ExampleDatabase | None"

    def of(self, subject: Subject) -> list[ExampleSeed]:
        entries = sorted(self.database.fetch(_key(subject))) if self.database else []
        return [recipe for recipe in map(_recipe, entries) if recipe]

    def remember(self, subject: Subject, recipe: ExampleSeed) -> None:
        if self.database:
            self.database.save(_key(subject), json.dumps(recipe).encode())

    def forget(self, subject: Subject, recipe: ExampleSeed) -> None:
        if self.database:
            self.database.delete(_key(subject), json.dumps(recipe).encode())


def _key(subject: Subject) -> bytes:
    """The same in every copy of a project, so that a database can go from CI to a laptop."""
    passes = [each.name for each in subject.own.pipeline.passes] if subject.own else []
    varied = isinstance(subject.technique, type)
    return json.dumps(["passwright", subject.name, passes, varied, sorted(subject.strategies)]).encode()


def _recipe(entry: bytes) -> ExampleSeed | None:
    """None for a damaged entry."""
    try:
        recipe = ExampleSeed(*json.loads(entry))
    except (ValueError, TypeError):
        return None
    is_whole = all(type(number) is int for number in (*recipe[:3], recipe.only or 0))
    return recipe if is_whole and recipe.first >= 0 and 0 <= (recipe.only or 0) < recipe.count <= 1000 else None
