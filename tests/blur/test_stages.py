"""The reference is the definition, and the fast weights are as near to it as the allowance assumes."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import passwright as pw
from blur.by_hand import EDGES, blurred, matrix, rough
from passwright_passes.blur import Blur, exact, stages
from passwright_passes.blur.gaussian import Gaussian


@st.composite
def gaussians(draw):
    sigma = 2 ** (draw(st.integers(-40, 110)) / 10)
    step = draw(st.just(1) | st.integers(1, int(1.5 * sigma + 1.5)))
    return Gaussian(sigma, step, draw(st.sampled_from(EDGES)))


def stage_matrix(stage):
    positions = stage.first[:, None] + stage.stride * np.arange(stage.taps)
    pad = int(np.abs(positions).max()) + 1
    mode = {"clamp": "edge", "mirror": "symmetric", "wrap": "wrap", "transparent": "constant"}[stage.edge]
    numbered = np.pad(np.arange(1, stage.inputs + 1), pad, mode)[positions + pad]
    weights = np.broadcast_to(stage.weights, positions.shape)
    return np.array([np.bincount(*row, stage.inputs + 1)[1:] for row in zip(numbered, weights, strict=True)])


@settings(max_examples=150)
@given(st.integers(1, 220), gaussians())
def test_the_reference_is_the_definition(length, gaussian):
    made = exact.convolve(np.eye(length)[:, None, :], gaussian)[:, 0, :]
    across = matrix(1, *gaussian)[0, 0]  # the other axis is one pixel long
    np.testing.assert_allclose(made, across * matrix(length, *gaussian), atol=1e-12)


@settings(max_examples=400)
@given(st.integers(1, 220), gaussians(), st.sampled_from(stages.STAGES.options))
@example(142, Gaussian(3.585, 1, "transparent"), "cells")
@example(200, Gaussian(30, 3, "mirror"), "cells")
@example(58, Gaussian(4.9045, 1, "transparent"), "halves")
def test_the_fast_weights_are_within_their_stated_error(length, gaussian, method):
    axis = stages.plan(length, gaussian, method)
    fast = np.eye(length)
    for stage in filter(None, (axis.reduce, axis.blur, axis.enlarge)):
        assert stage.weights.min() >= 0
        assert (stage.weights.sum(axis=1, dtype=np.float64) == 1).all()
        fast = stage_matrix(stage) @ fast
    difference = fast - matrix(length, *gaussian)
    outside = np.abs(difference.sum(axis=1))  # what a transparent edge loses
    assert (np.abs(difference).sum(axis=1) + outside).max() <= exact.WEIGHT_ERROR


@pytest.mark.parametrize("edge", EDGES)
def test_the_work_does_not_grow_with_sigma(edge):
    costs = [stages.plan(1920, Gaussian(sigma, 1, edge)).cost / 1920 for sigma in np.geomspace(4, 32768, 30).tolist()]
    assert max(costs) <= 22


@pytest.mark.parametrize("sigma", [1, 2, 6, 20])
@pytest.mark.parametrize("fault", ["gain", "shift", "narrow", "truncated", "centre"])
def test_planted_faults_fall_outside_the_allowance(sigma, fault):
    picture = rough(96, 80)
    right = blurred(picture, sigma)
    radius = 3 * sigma + 1
    down, across = (
        np.where(abs(np.subtract.outer(*[np.arange(n)] * 2)) <= 3 * sigma, matrix(n, sigma), 0) for n in (80, 96)
    )
    wrong = {
        "gain": lambda: right * 1.001,
        "shift": lambda: (right + np.concatenate([right[:, 1:], right[:, -1:]], axis=1)) / 2,
        "narrow": lambda: blurred(picture, sigma * 0.99),
        "truncated": lambda: np.einsum("yi,xj,ijc->yxc", down, across, picture, optimize=True),
        "centre": lambda: right * (radius - 1) / radius + picture / radius,
    }[fault]()
    assert (np.abs(wrong - right) > Blur(sigma=sigma).allowance(pw.Image(picture))).any()


def test_one_bright_pixel_loosens_the_allowance_only_near_it():
    picture = rough(200, 8)
    picture[4, 100, :3] = 1e4
    allowance = Blur(sigma=2).allowance(pw.Image(picture))
    assert allowance[4, 100, 0] > 0.1
    assert allowance[:, :50].max() < 1e-4


def test_bounds_hold_any_picture_between():
    low, high = np.sort([rough(20, 12, seed) for seed in (1, 2)], axis=0)
    least, greatest = Blur(sigma=3).bounds(pw.Image(low), pw.Image(high), np.zeros((12, 20, 2)))
    between = blurred(rough(20, 12, 1), 3)
    assert (least - 1e-6 <= between).all()
    assert (between <= greatest + 1e-6).all()
    assert (greatest - least)[..., 3].max() == 0
