"""Front-to-back depth peeling: one draw for each layer, on OpenGL 3.3."""

import itertools
from pathlib import Path

import passwright as pw

PEEL, UNDER = Path("peel.glsl"), Path("under.glsl")


def render(gpu: "pw.GpuDrawing", limit: int | None) -> None:
    front, color, depth = gpu.target(clear=0), gpu.target(), gpu.target(dtype="depth")
    previous, keys = gpu.target(components=2, dtype="u4"), gpu.target(components=2, dtype="u4")
    hidden = {"HIDDEN": gpu.depth_buffer is not None}
    for layer in itertools.count():
        gpu.clear(color), gpu.clear(keys, 2**32 - 1), gpu.clear(depth, 1)
        [found] = gpu.count(
            [
                lambda: gpu.draw(
                    PEEL,
                    into=(color, keys),
                    blend="replace",
                    depth=depth,
                    defines=hidden,
                    first=layer == 0,
                    previous=previous,
                    solid=gpu.depth_buffer,
                )
            ]
        )
        if not found:
            break
        if layer == limit:
            gpu.report_cut_short(
                gpu.map(
                    "uniform sampler2D c; vec4 pixel(ivec2 p) {return texelFetch(c,p,0).aaaa;}", gpu.target(), c=color
                )
            )
            break
        if gpu.wants_layers:
            gpu.add_layer(color, depth)
        gpu.run(UNDER, front, blend="under", image=color)
        previous, keys = keys, previous
    gpu.run(UNDER, gpu.frame, blend="over", image=front)
