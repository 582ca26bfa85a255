"""The records that the range kernels share. Screen coordinates are pixels, with y down from the top."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# What is the same for all of a mesh's triangles.
MESH = np.dtype(
    [
        ("pose", "u8"),  # a hash of the transform: equal poses put equal vertices in exactly the same place
        ("front", "i8"),  # the `winding` of its front faces
        ("culled", "i8"),  # the `winding` that isn't drawn, or 0
        ("shift", "i8"),  # from a triangle's index to its place in the order of blending
        ("varies", "?"),  # whether its colour needs probing
        ("color", "f4", 4),  # if not: that colour
        ("ceiling", "f4"),  # the brightest that its vertex colours and texture get
    ],
    align=True,
)

TRIANGLE = np.dtype(
    [
        ("edges", "f8", (3, 3)),  # a·x + b·y + c for each vertex; divided by their sum, its perspective-correct weight
        ("depth", "f8", 3),  # the plane of window depth
        ("box", "f8"),  # how far, in x and in y, its edges may have moved
        ("drift", "f8"),  # the same for its attributes, which in a long triangle move that far only along `axis`
        ("drift_across", "f8"),
        ("axis", "f4", 2),  # the direction of its longest edge
        ("thinness", "f4"),  # the share of its area that moving its edges can take away; from 1 up it is a sliver
        ("overshoot", "f4"),  # of a sliver: how far outside 0..1 a driver may take its barycentric weights
        ("depth_error", "f8"),  # of window depth as a driver interpolates it
        ("distance_error", "f8"),  # float32's, in its vertices' distances along the view
        ("reach", "f4"),  # of its coordinates along its normal, in world units
        ("area", "f4"),  # doubled, in world units
        ("away", "f4"),  # from the eye to its nearest vertex
        ("corners", "u8", 3),  # a hash of each vertex
        ("twin", "u8"),  # equal only for the very same triangle
        ("place", "i8"),
        ("mesh", "i4"),
        ("winding", "i4"),  # the sign of the edge functions inside it; 0 if it is so thin that either may hold
        ("left", "i4"),  # the pixels that it may touch, both ends included
        ("right", "i4"),
        ("top", "i4"),
        ("bottom", "i4"),
    ],
    align=True,
)

# One triangle at one pixel.
CANDIDATE = np.dtype([("triangle", "i4"), ("x", "i4"), ("y", "i4"), ("fragment", "i4"), ("doubt", "i4")], align=True)
EDGE_DOUBT = 7  # bit i: the pixel may be outside edge i
OTHER_DOUBT = 8  # the triangle is thin, or the near or far plane may cut the pixel

# One fragment: a candidate, or several of which at most one exists.
CHANNELS = 7  # straight red, green and blue, then alpha, then premultiplied red, green and blue
ALPHA = 3
PREMULTIPLIED = 4
# Two of these that overlap, and slope alike, are in one plane: every device must put the later on top.
PLANE = [("tie_near", "f8"), ("tie_far", "f8"), ("slope", "f4", 2)]
FRAGMENT = np.dtype(
    [
        ("near", "f8"),
        ("far", "f8"),
        ("twin", "u8"),  # equal, like `near` and `far`, for fragments in one plane
        *PLANE,
        ("shape", "u8"),  # equal only for the very same triangle
        ("depth_error", "f4"),  # how much further off the depth that a shader reads may be
        ("first", "i4"),  # the range of its place
        ("last", "i4"),
        ("low", "f4", CHANNELS),
        ("high", "f4", CHANNELS),
        ("mesh", "i4"),
        ("may", "?"),  # survive
        ("must", "?"),
    ],
    align=True,
)

#: A band's fragments outgrow the cache, and a loop that waits for each is thrice as slow. So it asks this far ahead.
AHEAD = 16

# One pixel of a depth buffer.
DEPTH = np.dtype(
    [
        ("near", "f8"),
        ("far", "f8"),
        ("twin", "u8"),  # the fragment that `near` comes from
        ("others", "f8"),  # `near` without that fragment and those in its plane
        *PLANE,
    ]
)
