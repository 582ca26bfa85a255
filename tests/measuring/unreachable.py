"""What no campaign can run, and why. Each entry has a file, some text of the line or "" for all, and the reason."""

import linecache

from measuring.shaders import PACKAGES

HOST = "only for a host's own textures, depth or framebuffer, which tests/gl covers"
CPU = "never given to OpenGL: the CPU and the checker run it"
SAMPLE = "a reference, which only the checker runs"
GLSL = [
    ("viewer/screen.glsl", "", "the viewer's window"),
    *((f"shaders/{name}.glsl", "", HOST) for name in ("host_depth_*", "opaque_only", "present", "stretch")),
    ("shaders/decode.glsl", "#if GREY", HOST),
    *((f"library/{name}.glsl", "", CPU) for name in ("depth_inputs", "trace_main")),
    ("library/screen.glsl", "PW_ON_CPU", CPU),
    ("library/fetch_depth.glsl", "", "only an #extension line, which is moved to the top of its shader"),
    ("subjects/library_passes.py", "f.mesh < 0", "no mesh has that number: the framework need only see the word"),
    ("shader/samples/tint_reference.glsl", "", SAMPLE),
]
#: A function, some text of the line, the outcome and the reason.
KERNELS = [
    ("trace", "in_all != 0", "true", "both callers have culled a triangle that is wholly outside one plane"),
]


def glsl_reason(place):
    file, _, line = place.partition(":")
    path = next(root / file for root in PACKAGES if (root / file).exists())
    code = linecache.getline(str(path), int(line or 0))
    return next(
        (why for name, text, why in GLSL if path.match(name) and text in code and bool(text) == bool(line)), None
    )


def kernel_reason(file, function, line, outcome):
    code = linecache.getline(str(file), line)
    return next((why for name, text, way, why in KERNELS if (name, way) == (function, outcome) and text in code), None)
