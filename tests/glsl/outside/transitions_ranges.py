"""python -m glsl.outside.transitions_ranges FOLDER [NAME...], from tests/: gl-transitions against their ranges.

Prints each shader's pixels outside its ranges on the default driver, its tightness and its findings.
"""

import sys
import time

import moderngl
import numpy as np

from glsl.outside.transitions import read_all, smooth_picture
from glsl.plain_gl import Canvas, frame_ranges, open_context, outside
from passwright_reference.glsl.diagnostics import GlslError, Position
from passwright_reference.glsl.frontend import compile_shader
from passwright_reference.glsl.textures import Texture

FRAMES = [(size, progress) for size in ((61, 37), (48, 32)) for progress in (0.0, 0.13, 0.5, 0.77, 1.0)]


def measure(context, transition):
    origins = [Position(*origin) for origin in transition.origins]
    program = compile_shader(transition.fragment, origins=origins).program()
    wrong, tight, seconds, findings = [], [], [], {}
    canvas = Canvas(context, transition.fragment)
    for size, progress in FRAMES:
        textures = [Texture((smooth_picture(size, seed),)) for seed in range(len(transition.samplers))]
        uniforms, started = transition.uniforms(progress, size), time.process_time()
        result, low, high = frame_ranges(program, size, uniforms, textures)
        seconds.append(time.process_time() - started)
        pixels = canvas.draw(size, program.uniforms, uniforms, textures)
        for y, x in np.argwhere(outside(pixels, low, high)):
            wrong.append(f"{size} {progress} at {x},{y}: {pixels[y, x]} not in {low[y, x]}..{high[y, x]}")
        with np.errstate(invalid="ignore"):
            tight.append((high - low <= 1 / 255).all(axis=2).mean())
        findings |= {(each.line, each.rule.value): each for each in result.findings}
    notes = "; ".join(f"{line} {rule} {each.problem[:32]}" for (line, rule), each in sorted(findings.items()))
    print(f"{transition.name:26} {len(wrong):5} wrong {np.mean(tight):7.2%} {np.median(seconds) * 1e3:5.0f} ms {notes}")
    if wrong:
        print("   ", wrong[0])
    return len(wrong), np.mean(tight), np.median(seconds)


def main(folder, *names):
    context, rows = (
        open_context(),
        [],
    )
    for transition in read_all(folder):
        try:
            rows += [measure(context, transition)] if not names or transition.name in names else []
        except (GlslError, moderngl.Error) as error:
            print(f"{transition.name:26} doesn't compile: {str(error)[:200]}")
    wrong, tight, seconds = np.array(rows).T
    print(context.info["GL_RENDERER"], context.info["GL_VERSION"])
    print(f"{len(rows)} ran, {(wrong > 0).sum()} left their ranges")
    print(
        f"median {np.median(tight):.2%} tight, {(tight >= 0.9).sum()} at 90%; {np.median(seconds) * 1e3:.0f} ms a frame"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
