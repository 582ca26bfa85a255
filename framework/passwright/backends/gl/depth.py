"""The depth state of each draw call that finds the nearest fragments. See the library's depth.glsl.

A depth test compares the same value that it stores, so it can't let a later fragment through that is a rounding
behind. Instead, a first draw stores the least depth plus margin, and a second keeps what begins before that.
Where a shader can read the depth that it is about to replace, as on llvmpipe, one draw does both.
Triangles that can't tie may have the driver's own depth instead: see coplanar.py.
"""

from typing import NamedTuple

import moderngl

from ...core.types import Size
from ...graph.input_depth import INPUT_DEPTH
from ...graph.steps import Draw
from ...pass_api.glsl.assembly import DRIVER_DEPTH, Defines
from ...scene.camera import THICKNESS, WIDEST_MARGIN, WIDEST_REACH, View
from ...scene.mesh import WORLD_ERROR

FETCH = "GL_ARM_shader_framebuffer_fetch_depth_stencil"
CONSTANTS: Defines = (
    ("PW_THICKNESS", THICKNESS),
    ("PW_WIDEST_MARGIN", WIDEST_MARGIN),
    ("PW_WIDEST_REACH", WIDEST_REACH),
    ("PW_WORLD_ERROR", WORLD_ERROR),
)

# Values for gl_FragDepth.
EXACT = "pw_linear_depth"
BACK = "min(pw_linear_depth + pw_depth_margin, 1.0)"
LEAST_BACK = "min(pw_linear_depth + pw_depth_margin, gl_LastFragDepthARM)"
TIES_FIRST = "(pw_occluded() ? pw_linear_depth - pw_depth_margin : 0.0)"


class DepthUse(NamedTuple):
    """What one draw of the meshes does with depth."""

    occluders: moderngl.Texture | None = None  # what pw_occluded() reads
    tests: bool = False  # whether to discard what they hide
    target: moderngl.Texture | None = None  # tested against with ≤, and written
    value: str | None = None  # that is tested and written, if not the driver's depth
    only: bool = False  # whether the draw has no colour
    #: Whether the driver's depth is to order fragments. In perspective it is then reversed, and tested with ≥.
    driver: bool = False

    def defines(self, general: bool = False) -> Defines:
        """A `general` program serves with occluders and without."""
        reads, fetches = general or self.occluders is not None, self.value == LEAST_BACK
        flags = (
            ("PW_OCCLUDERS", "pw_has_occluders" if general else reads),
            ("PW_FETCHES_DEPTH", fetches),
            ("PW_TESTS_DEPTH", fetches or (reads and self.tests)),
            ("PW_DEPTH_ONLY", self.only),
        )
        if self.driver:
            return (*flags, DRIVER_DEPTH)
        return flags if self.value is None else (*flags, ("PW_FRAG_DEPTH", self.value))


def has_earlier_depth(step: Draw) -> bool:
    """Whether its depth buffer starts with anything in it."""
    return bool(step.reads.keys() & {INPUT_DEPTH, "depth_buffer"})


def depth_uniforms(view: View, size: Size | None = None) -> dict[str, object]:
    """What shaders need to convert depth; and with the `size` of a draw in samples, to find it."""
    uniforms: dict[str, object] = {"pw_depth_range": (view.near, view.far, view.perspective)}
    if size is not None:
        (across, up), (x, y) = view.frustum.half, view.frustum.centre
        steps = 2 * across / size[0], 2 * up / size[1]
        axis = size[0] / 2 - x / steps[0], size[1] / 2 - y / steps[1]
        uniforms |= {"pw_lens": (*axis, *steps), "pw_reach": view.reach}
    return uniforms
