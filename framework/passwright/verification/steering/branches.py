"""Finding examples that take the branches which no generated example took."""

import functools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from passwright_reference.glsl.diagnostics import GlslError

from ...core.errors import PasswrightError
from ...graph.expansion import default_draw
from ...pass_api.base import Pass
from ...pass_api.draw import DrawPass
from ...pass_api.image import ImagePass
from ...pass_api.source import Source
from ...pass_api.surface import SurfacePass
from ...scene.scene import Scene
from ..example import Example
from ..running.runner import Runner
from ..subjects.subject import Subject
from .climbing import FLOOR, climb, scored
from .conditions import SELECTOR, TAKEN, instrument
from .knobs import input_knobs, parameter_knobs

ROUNDS = 11  # of a climb, after which its steps are as fine as float32
TRIES = 20  # for each generated example, in one climb. A try only renders, so it costs a tenth of an example.
MOST_CLIMBS = 6
UNREACHED = 1e-20  # a nearness below this says that the condition never ran
_CLAIMS = (
    *("render_cpu", "affects_coverage", "only_cuts", "hides", "alpha_cutoff"),
    *("blending", "writes_depth", "makes_layers"),
)


def toward_branches(runner: Runner, subject: Subject, examples: Sequence[Example]) -> Iterator[Example]:
    """In the order of the source, so that the example which reaches one condition leads on to those inside it."""
    known, climbs = list(examples), 0
    for kind, source in _steerable(subject, examples):
        try:
            instrumented = instrument(source, kind.kind)
        except GlslError:
            continue
        for branch in range(instrumented.branches if instrumented and climbs < MOST_CLIMBS else 0):
            assert instrumented is not None
            score = functools.partial(_nearness, runner, source, _probe(kind, instrumented.source), branch)
            value, start = FLOOR, known[0]
            for example in known:
                value, start = max((value, start), scored(example, (), score), key=lambda pair: pair[0])
                if value == math.inf:
                    break
            if value in (FLOOR, math.inf) or climbs == MOST_CLIMBS:
                continue
            # The optimiser spends as long on a knob that changes nothing as on one that does.
            knobs = [
                knob
                for knob in (*input_knobs(start, subject), *parameter_knobs(start, subject))
                if any(
                    scored(start, [(knob, (2 * knob.value + end) / 3)], score)[0] != value
                    for end in (knob.low, knob.high)
                )
            ]
            climbs += bool(knobs)
            value, found = climb(start, knobs, score, rounds=ROUNDS, budget=TRIES * len(examples))
            if value == math.inf:
                known.insert(0, found)
                yield found


def _steerable(subject: Subject, examples: Sequence[Example]) -> list[tuple[type[Pass], Source]]:
    passes = examples[0].pipeline.passes if not subject.kinds else ()
    return list(dict.fromkeys((type(each), each.source()) for each in passes if subject.kind in (None, type(each))))


def _nearness(runner: Runner, source: Source, probe: type[Pass], branch: int, example: Example) -> float:
    """How near any pixel comes to the branch, as a logarithm. It runs on the CPU, where no loop can hang a GPU."""
    passes = list(example.pipeline.passes)
    matches = (i for i, each in enumerate(passes) if type(each) is probe.__base__ and each.source() == source)
    if (index := next(matches, None)) is None:
        raise PasswrightError("the pass has other GLSL in this example")
    (pipeline, scene, time), technique = example, passes[index]
    values = {key: getattr(technique, key) for key in technique.model_fields_set}
    passes[index:] = [measuring := probe(**values | {SELECTOR: branch})]
    if isinstance(measuring, ImagePass):
        scene = scene if any(isinstance(each, DrawPass) for each in passes) else Scene()
    else:  # nothing but its own fragments may be in the frame
        draw = measuring if isinstance(measuring, DrawPass) else default_draw().replace(meshes=values.get("meshes"))
        passes = [*(each for each in passes if not isinstance(each, DrawPass | ImagePass)), draw.replace(input=None)]
        pipeline = pipeline.replace(size=pipeline.frame_size, input=None, background=(0, 0, 0, 0))
    frame = runner.render(Example(pipeline.replace(passes=passes, samples=1), scene, time), "cpu:glsl")
    nearest = float(np.nan_to_num(frame.pixels[..., 0]).max())
    return math.inf if nearest >= TAKEN else math.log(nearest) if nearest > UNREACHED else FLOOR


@functools.lru_cache(16)
def _probe(kind: type[Pass], instrumented: Source) -> type[Pass]:
    """The pass with other GLSL, and with none of its faster or plainer ways."""
    base = next(each for each in (ImagePass, SurfacePass, DrawPass) if issubclass(kind, each))
    members = {name: vars(base)[name] for name in _CLAIMS if name in vars(base)} | {
        "__module__": __name__,
        "__annotations__": {SELECTOR: int},
        "source": lambda self: instrumented,
        "reference_source": lambda self: None,
        "has_reference": classmethod(lambda cls: False),
    }
    return type(kind.__name__, (kind,), members | ({"blend": "max"} if base is DrawPass else {}))
