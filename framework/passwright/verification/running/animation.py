"""Looking for the moment at which two versions of an animated effect differ.

Moving a threshold on the time changes only a few frames, which the examples' random times would often miss.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ...core.errors import PasswrightError
from ..earlier.comparison import differ
from ..example import Example
from .runner import Runner

SIZE = (31, 17)  # odd, so that a pixel is at the very centre
MOMENTS = 401
SECONDS = 4.0  # or up to the last key frame


def most_changed(runner: Runner, examples: Sequence[Example]) -> Iterator[Example]:
    """One more example, if the versions ever differ. They run on the CPU, where a loop that never ends does no harm."""
    with_input = [each for each in examples if each.pipeline.input is not None and not each.scene.meshes]
    if runner.earlier is None or not with_input:
        return
    new = max(with_input, key=lambda each: float(each.pipeline.input.pixels.std(axis=(0, 1)).sum()))  # type: ignore[union-attr]
    new = new._replace(pipeline=new.pipeline.replace(size=SIZE))
    if (old := runner.earlier.counterpart(new)) is None:
        return
    duration = max(new.pipeline.duration, old.pipeline.duration)
    if not duration and not any(
        "pw_time" in each.source().names for each in (*new.pipeline.passes, *old.pipeline.passes)
    ):
        return

    def changed(time: float) -> int:
        one, other = (runner.render(each._replace(time=time), "cpu:glsl").pixels for each in (new, old))
        return int(np.count_nonzero(differ(one, other))) if one.shape == other.shape else 0

    try:
        count, time = max(
            (changed(time), time) for time in np.linspace(0, max(SECONDS, duration), MOMENTS).round(6).tolist()
        )
    except PasswrightError:  # from a pass that the CPU can't run; the other examples show whatever else is wrong
        return
    if count:
        yield new._replace(time=time)
