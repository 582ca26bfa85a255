"""Reading a watch's record, once the pass that it watched has exited, crashed or hung."""

import json
import re
import time
from collections.abc import Sequence
from pathlib import Path

from ....graph.pipeline import Pipeline
from ....scene.scene import Scene
from ...example import Example
from ...failure import Failure
from ...running.configurations import RunConfig
from .parcels import unpack_reply
from .watch import CALL, DUMP, EXAMPLE


def read_death(folder: Path, classes: Sequence[type], *, certain: bool) -> Failure | None:
    """None if no pass was running. With `certain`, also if the process may have been killed from outside."""
    try:
        call, dump = json.loads((folder / CALL).read_bytes()), (folder / DUMP).read_text(errors="replace")
    except (OSError, ValueError):
        return None
    if call is None or (certain and not dump):
        return None
    if "raised" in call:
        what = f"raised {call['raised']}"
    elif signal := re.match(r"Fatal Python error: (.*)", dump):
        what = f"crashed the process: {signal[1]}"
    elif dump and time.time() >= call["deadline"] - 0.1:
        what = f"didn't return within {call['seconds']:.3g} s; if it is only slow, raise the timeout"
    else:
        what = "ended the process, as os._exit() or running out of memory does"
    line = re.search(rf'File "{re.escape(call["file"] or "")}", line (\d+)', dump)
    problem = f"{call['pass']}: {call['method']} {what}" + (f" ({call['file']}:{line[1]})" if line else "")
    if (folder / EXAMPLE).exists():
        example, config, place = unpack_reply((folder / EXAMPLE).read_bytes(), classes)
    else:
        example, config, place = (
            Example(Pipeline(size=(1, 1)), Scene()),
            RunConfig("gl", "frame"),
            "generating examples",
        )
    return Failure(call["pass"], "error", problem, config, example, place)
