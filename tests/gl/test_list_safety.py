"""The list shaders end, and stay inside their buffers, whatever those hold. A GPU would hang on an endless loop."""

import moderngl
import numpy as np
import pytest

import passwright as pw
from flat_scenes import peel, render, sheet
from mutation.planting import Glsl, Mutant
from passwright_passes.depth_peel import lists

SIDE, CAPACITY, LONGEST = 8, 600, 4096
CANARY = 0xABABABAB
# Every step along a list passes through node_in(), so each invocation can count its own.
COUNTING = Glsl(
    "depth_peel/nodes.glsl",
    "uint node_in(uint word) {",
    "uint steps = 0u;\nuint node_in(uint word) {\n    atomicMax(used[1], ++steps);",
)


@pytest.fixture
def renderer():
    with pw.Renderer("gl") as renderer:
        if renderer.device.version < 430:
            pytest.skip("lists need OpenGL 4.3")
        yield renderer


def links_of(kind, random):
    """For each node, the bits of its depth and its next node. Depths rise, so that the window never gives up."""
    nodes = np.arange(CAPACITY)
    following = {
        "self": nodes,
        "pairs": nodes ^ 1,
        "ring": nodes % (CAPACITY - 1) + 1,
        "shared": np.maximum(nodes - 1, 0),
        "tangle": random.integers(0, CAPACITY, CAPACITY),
        "outside": random.integers(CAPACITY, 2 * CAPACITY, CAPACITY),
        "noise": random.integers(0, 2**32, CAPACITY),
    }[kind]
    depths = random.integers(0, 2**32, CAPACITY) if kind in ("noise", "shared") else nodes << 16
    return np.column_stack([depths, following])


def doubled(values):
    """A buffer's contents, and as much again that nothing may touch."""
    return np.concatenate([np.ravel(values), np.full(np.size(values), CANARY)]).astype(np.uint32)


@pytest.mark.parametrize("kind", ["self", "pairs", "ring", "shared", "tangle", "outside", "noise"])
@pytest.mark.parametrize("layers", [False, True])
def test_cyclic_and_garbage_lists_take_a_bounded_number_of_steps(renderer, monkeypatch, kind, layers):
    random, steps, tails = np.random.default_rng(0), {}, []

    def garbage(self):
        gpu, self.capacity = self.gpu, CAPACITY
        words = {name: random.integers(0, 2**32, CAPACITY * size // 4) for name, size in lists.NODE_BYTES.items()}
        words["Links"] = links_of(kind, random)
        words["Cells"][1::2] &= (SIDE - 1) << 16 | (SIDE - 1)  # the others lie far outside the frame
        self.buffers = {name: gpu.buffer(doubled(values)) for name, values in words.items()}
        status = self.buffers["Status"] = gpu.buffer(lists.STATUS_BYTES)
        most = 2**32 if kind == "noise" else CAPACITY
        self.heads.write(random.integers(1, most, (SIDE, SIDE)).astype(np.uint32))
        layer = {"color": gpu.target(), "depth": gpu.target(components=1)}
        stages = {
            "resolve": lambda: gpu.map(lists.RESOLVE, self.result, first_nodes=self.heads, **self._blending("")),
            "repair": lambda: gpu.compute(lists.REPAIR, (32,), result=self.result, **self._blending("coherent")),
            "take": lambda: gpu.compute(lists.TAKE, (32,), **layer, **self._nodes("")),
        }
        for name, stage in stages.items():
            # Far more pixels are said to be unsorted than there are, so garbage cells are read too.
            status.write(np.array([0, 0, 0 if name == "resolve" else 2**31, 0, 0, 0], np.uint32))
            stage()
            steps[name] = int(np.frombuffer(status.read(), np.uint32)[5])
        for name, values in words.items():
            tails.append(np.frombuffer(self.buffers[name].read(), np.uint32)[np.size(values) :])

    monkeypatch.setattr(lists.Lists, "render", garbage)
    with Mutant("depth_peel", "counted", COUNTING).planted():
        render(renderer, [peel("lists")], [sheet("red")], size=(SIDE, SIDE), keep=["layers"] * layers)
    assert 0 < steps["resolve"] <= 65
    # Well under the 65,535 turns after which llvmpipe would end the loops by itself. Sorting 600 nodes twice is most.
    assert 0 < steps["repair"] <= 2 * LONGEST + 2 * 15 * CAPACITY
    assert 0 < steps["take"] <= 2
    assert (np.concatenate(tails) == CANARY).all()


def test_a_frame_whose_lists_were_spoilt_is_peeled_instead(renderer, monkeypatch):
    sort = lists.Lists._repair

    def spoilt(self, pixels):
        self.buffers["Links"].write(np.ones(2 * self.capacity, np.uint32))
        sort(self, pixels)

    monkeypatch.setattr(lists.Lists, "_repair", spoilt)
    frame = render(renderer, [peel("lists")], [sheet((1, 0, 0, 0.5)), sheet((0, 0, 1, 0.5))])
    np.testing.assert_allclose(frame.pixels[0, 0], (0.25, 0, 0.5, 1))
    assert "'peel' was used" in frame.notes[0]


def test_a_barrier_stands_on_both_sides_of_every_shader_that_stores(renderer, monkeypatch):
    events = []

    def record(owner, method, name):
        original = getattr(owner, method)
        monkeypatch.setattr(owner, method, lambda *args, **more: (events.append(name(*args)), original(*args, **more)))

    def drawn(array, *_):
        stores = any(isinstance(array.program[name], moderngl.StorageBlock) for name in array.program)
        return "store" if stores else "draw"

    record(moderngl.Context, "memory_barrier", lambda *_: "barrier")
    record(moderngl.ComputeShader, "run", lambda *_: "store")
    record(moderngl.VertexArray, "render", drawn)
    record(type(renderer.device.resources.pool), "clear", lambda *_: "clear")
    render(renderer, [peel("lists")], [sheet((1, 0, 0, 0.5)), sheet((0, 0, 1, 0.5))], keep=["layers"])
    stores = [index for index, event in enumerate(events) if event == "store"]
    assert len(stores) == 5  # collect, resolve, repair and two layers
    assert {(events[index - 1], events[index + 1]) for index in stores} == {("barrier", "barrier")}
