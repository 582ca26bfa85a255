"""The executor, on a backend that only records what it is asked."""

import numpy as np

import passwright as pw
from passwright import make_pass as use
from passwright.graph.executor import execute
from passwright.graph.job import Planner

SCENE = pw.Scene([pw.Mesh(np.eye(3))])


class Recorder:
    """Each resource is its own name."""

    def __init__(self):
        self.notes, self.alive, self.writable = [], set(), {}

    def draw(self, step, inputs=None):
        if inputs:
            assert {*inputs.ports.values(), *inputs.named.values()} <= self.alive
            self.writable[step.label] = inputs.writable
        made = {port: 1 if port == "cut_short" else f"{step.label}.{port}" for port in step.writes}
        self.alive |= set(made.values()) - {1}
        return made

    fill = reduce = filter = draw

    def release(self, value):
        self.alive.remove(value)

    def read(self, port, value):
        assert value == 1 or value in self.alive
        return value

    def store(self, image):
        return self.read("color", image)


def run(*passes, keep=()):
    backend = Recorder()
    return execute(Planner().job(pw.Pipeline(passes, size=(8, 8)), SCENE, keep=keep), backend), backend


def test_each_resource_lives_until_its_last_reader_and_is_released_once():
    frame, backend = run(use("opaque"), use("depth_peel"), use("blur"), keep=["depth", "layers"])
    assert frame.storage == "blur.color"
    assert frame.extras.resources == {"depth": "depth_peel.depth", "layers": "depth_peel.layers", "cut_short": 2}
    assert not backend.alive


def test_a_draw_writes_only_what_is_read():
    frame, _ = run(use("opaque"), use("depth_peel"), keep=["steps"])
    assert [set(step.resources) for step in frame.extras.steps.values()] == [set(), {"cut_short"}, {"cut_short"}]


def test_only_the_last_reader_may_overwrite_a_resource():
    _, backend = run(use("opaque", output="solid"), use("sorted"), use("overlay", image="solid"))
    assert backend.writable["sorted"] == {"depth_buffer"}
    assert backend.writable["overlay"] == {"color"}
