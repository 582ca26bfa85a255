"""A PNG's cICP chunk names its colour space, whatever its other chunks say."""

import zlib

import imagecodecs
import numpy as np
import pytest

import passwright as pw
from crafted_pictures import chunk, png
from passwright.images.files import decode_picture

OUTRANKED = (
    chunk(b"iCCP", b"p\0\0" + zlib.compress(imagecodecs.cms_profile("adobergb"))),
    chunk(b"sRGB", b"\0"),
    chunk(b"gAMA", (100_000).to_bytes(4)),
)
# As CSS Color 4 and ITU-R BT.2407 give them.
FROM_P3 = np.array([[1.22494, -0.22494, 0], [-0.04206, 1.04206, 0], [-0.01964, -0.07864, 1.09827]])
FROM_BT2020 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
COLOR = np.array([0.6, 0.5, 0.4])


def file_of(signal, codes, depth=16):
    samples = np.rint(np.broadcast_to(signal, (1, 1, 3)) * (2**depth - 1)).astype(int)
    return png(samples, depth, 2, chunk(b"cICP", bytes(codes)), *OUTRANKED)


@pytest.mark.parametrize(
    ("codes", "signal", "light"),
    [
        ((1, 13, 0, 1), COLOR, pw.srgb_to_linear(COLOR)),
        ((12, 13, 0, 1), COLOR, FROM_P3 @ pw.srgb_to_linear(COLOR)),
        ((12, 13, 0, 1), (1, 0, 0), (1, 0, 0)),
        ((9, 8, 0, 1), COLOR, FROM_BT2020 @ COLOR),
        ((1, 1, 0, 1), 0.409, 0.18),
        ((9, 14, 0, 1), 0.045, 0.01),
        ((1, 4, 0, 1), 0.5, 0.5**2.2),
        ((11, 8, 0, 1), 0.5, 0.5),  # another white is adapted to ours
        ((9, 16, 0, 1), 0.58069, 1),  # 203 nits
        ((9, 16, 0, 1), 1, 10_000 / 203),
        ((9, 18, 0, 1), 0.75, 1.0007),
        ((9, 18, 0, 1), 1, 1000 / 203),
        ((1, 8, 0, 0), np.array([16, 125.5, 235]) * 256 / 65535, (0, 0.5, 1)),
        ((1, 8, 0, 0), (0, 1, 1), (0, 1, 1)),
    ],
)
def test_light(codes, signal, light):
    pixel = pw.Picture(decode_picture(file_of(signal, codes), "a.png")).pixels[0, 0]
    np.testing.assert_allclose(pixel, [*np.broadcast_to(light, 3), 1], atol=2e-4, rtol=1e-4)  # the tables' digits


def test_narrow_range_in_8_bits_leaves_alpha_alone():
    data = png(np.array([[[16, 126, 235, 16]]]), 8, 6, chunk(b"cICP", bytes([1, 13, 0, 0])))
    assert decode_picture(data, "a.png")[0, 0].tolist() == [0, 128, 255, 16]


@pytest.mark.parametrize(
    ("codes", "named"),
    [((77, 13, 0, 1), "primaries 77"), ((1, 99, 0, 1), "function 99"), ((1, 13, 9, 1), "matrix 9"), ((1,), "damaged")],
)
def test_an_unknown_code_is_named_and_the_profile_is_used(codes, named, caplog):
    by_profile = decode_picture(png(np.array([[[153, 128, 102]]]), 8, 2, *OUTRANKED), "a.png")
    np.testing.assert_array_equal(decode_picture(file_of(COLOR, codes, 8), "a.png"), by_profile)
    assert "'a.png': its cICP" in caplog.text and named in caplog.text


def test_a_model_gets_the_values_as_stored():
    read = decode_picture(file_of(COLOR, (9, 16, 0, 1), 8), "a.png", as_stored=True)
    assert read[0, 0].tolist() == [153, 128, 102, 255]


@pytest.mark.parametrize(("bits", "transfer", "light"), [(10, 16, 10_000 / 203), (12, 13, 1), (8, 2, 1)])
def test_avif_has_its_depth_and_its_colour_space(bits, transfer, light):
    white = np.full((8, 8, 3), 2**bits - 1, np.min_scalar_type(2**bits - 1))
    data = imagecodecs.avif_encode(white, bitspersample=bits, primaries=9, transfer=transfer)
    read = decode_picture(data, "a.avif")
    assert (read.dtype == np.uint8) == (bits == 8)
    np.testing.assert_allclose(pw.Picture(read).pixels[0, 0], [light] * 3 + [1], rtol=1e-6)


@pytest.mark.parametrize(
    ("chunks", "named"),
    [
        (OUTRANKED[2:], "gAMA"),
        ((chunk(b"cHRM", np.array([31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000], ">u4").tobytes()),), "cHRM"),
        ((chunk(b"gAMA", (45_000).to_bytes(4)),), None),
        ((chunk(b"gAMA", b"\1"),), None),
        (OUTRANKED[1:], None),
    ],
)
def test_a_gamma_or_primaries_that_are_not_applied_are_named(chunks, named, caplog):
    data = png(np.array([[[153, 128, 102]]]), 8, 2, *chunks)
    for as_stored in False, True:
        assert decode_picture(data, "a.png", as_stored=as_stored)[0, 0].tolist() == [153, 128, 102, 255]
    assert caplog.messages == [f"'a.png': read as sRGB, in spite of its {named}"] * bool(named)
