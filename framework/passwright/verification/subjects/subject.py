"""What can be verified: a pass, a pipeline with its scene, or pipelines composed from many passes."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ...formats.pipelines.copies import read_manifest
from ...graph.authorship import is_built_in
from ...graph.reuse import CLOCK
from ...pass_api.base import Pass
from ...pass_api.image import ImagePass
from ..earlier.version import Earlier
from ..example import Example

if TYPE_CHECKING:  # strategies are imported on first use, since a file's own scene needs no Hypothesis
    from hypothesis import strategies as st

    from ..strategies.custom import Strategies

LIBRARY = "library"  # the subject that tests the framework's own GLSL


@dataclass(frozen=True, eq=False)
class Subject:
    """One line of a report. It has a `technique`, its `own` example, or the `kinds` to compose."""

    name: str
    technique: type[Pass] | Pass | None = None
    own: Example | None = None
    kinds: tuple[type[Pass], ...] = ()
    files: frozenset[Path] = frozenset()  # that `own` was read from
    one_of_many: bool = False  # a target among others, which are still verified if this one can't be run
    error: str | None = None  # from reading it
    path: Path | None = None  # of its file
    within: Path | None = None  # that path, from the folder that was given
    earlier: Earlier | None = None  # the version that it is held to
    given: "Strategies" = field(default_factory=dict)  # by the caller of `verify`

    @property
    def kind(self) -> type[Pass] | None:
        return type(self.technique) if isinstance(self.technique, Pass) else self.technique

    @property
    def foreign_kinds(self) -> list[type[Pass]]:
        """The passes in it whose Python is not ours."""
        own = [type(technique) for technique in self.own.pipeline.passes] if self.own else []
        kinds = filter(None, dict.fromkeys([self.kind, *self.kinds, *own]))
        return [kind for kind in kinds if not (is_built_in(kind) or kind.__module__.startswith("passwright."))]

    @property
    def needs_meshes(self) -> bool:
        """Whether it has a pass that does nothing without them."""
        kinds = map(type, self.own.pipeline.passes) if self.own else filter(None, [self.kind])
        return any(not issubclass(kind, ImagePass) for kind in kinds)

    @property
    def may_be_blank(self) -> bool:
        """Whether its own example is a frame of an animation, or a saved failure, whose fix may be to draw nothing."""
        if self.own is None:
            return False
        if self.path and read_manifest(self.path.with_suffix(".data")):
            return True
        pipeline, scene, _ = self.own
        sources = (source for each in pipeline.passes if not isinstance(each, ImagePass) for source in each.sources())
        return bool(pipeline.duration or scene.duration) or any(CLOCK & source.mentions for source in sources)

    @property
    def strategies(self) -> "Strategies":
        """The caller's, and else those of the pass's class. An instance keeps its parameters."""
        from ..strategies.custom import as_strategies

        declared = dict(as_strategies(self.kind.strategies() if self.kind else None))
        if isinstance(self.technique, Pass):
            declared = {part: each for part, each in declared.items() if part not in ("parameters", "examples")}
        return declared | dict(self.given)

    @property
    def obstacle(self) -> str | None:
        """Why no example can be generated, if none can."""
        if self.technique is None:
            return self.error
        from ..strategies.parameters import obstacle

        if not self.error and self.strategies.keys() & {"parameters", "examples"}:
            return None
        return obstacle(self.technique) if isinstance(self.technique, type) else self.error

    def examples(self) -> "st.SearchStrategy[Example]":
        from hypothesis import strategies as st

        from ..strategies.custom import customised

        if not (own := self.strategies):
            return self._usual()
        replaced = "examples" in own or ("parameters" in own and self.technique is not None)
        return customised(self.technique, st.nothing() if replaced else self._usual(), own, generated=not self.own)

    def _usual(self) -> "st.SearchStrategy[Example]":
        from ..strategies.examples import examples, variations

        if self.own is not None:
            return variations(self.own.pipeline, self.own.scene.cameras)
        return examples(self.technique, kinds=self.kinds or None)
