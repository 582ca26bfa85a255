"""The exception that a user can cause, and the wording that its messages share."""

import difflib
from collections.abc import Iterable

Key = tuple[str | int, ...]

# What other libraries call things that are spelt nothing like them here: theirs, and our key.
_RENAMED = {
    "faces": "triangles",
    "vertices": "positions",
    "smooth_shading": "smooth",
    "lighting": "lit",
    "position": "eye",
    "focal_point": "target",
    "viewup": "up",
    "view_angle": "fov",
    "parallel_projection": "orthographic",
    "scalars": "attribute",
    "clim": "range",
    "n_colors": "bins",
    "log_scale": "log",
    "below_color": "under",
    "above_color": "over",
    "show_scalar_bar": "bar",
    "origin": "point",
    "window_size": "size",
}
# Those that are also done differently: a key of the thing that they are given to, and what to do.
_ELSEWHERE = {
    "opacity": ("color", "make it the fourth number of 'color'"),
    "alpha": ("color", "make it the fourth number of 'color'"),
    "scalars": ("attributes", "give values by name in 'attributes', and colour by them with the pass 'colormap'"),
    "cmap": ("attributes", "that is the 'map' of the pass 'colormap'"),
    "clim": ("attributes", "that is the 'range' of the pass 'colormap'"),
    "show_edges": ("triangles", "add the pass 'edges', with wireframe = true"),
    "clipping_range": ("near", "give 'near' and 'far'"),
    "parallel_scale": ("height", "give twice that as 'height'"),
}


class PasswrightError(Exception):
    """Bad input or set-up. `key` is the path to the offending value, from which a loader finds its line."""

    def __init__(self, message: str, key: Key = ()) -> None:
        super().__init__(message)
        self.key = key


class CompileError(PasswrightError):
    """GLSL that a driver refused."""


class ContextLostError(PasswrightError):
    """The GPU was reset. Its renderer is of no more use, but a new one may work."""


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or else a few that exist."""
    names = sorted(set(known))
    if word in _ELSEWHERE and _ELSEWHERE[word][0] in names:
        return _ELSEWHERE[word][1]
    if _RENAMED.get(word) in names:
        return f"did you mean {_RENAMED[word]!r}?"
    if close := difflib.get_close_matches(word.lower(), names, n=1):
        return f"did you mean {close[0]!r}?"
    if not names:
        return "there are none"
    return "choose from " + ", ".join(map(repr, names[:20])) + (", ..." if len(names) > 20 else "")
