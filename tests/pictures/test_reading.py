"""Each format and layout gives the picture that a viewer shows."""

import io
import logging
import struct
import subprocess
import sys
import zlib

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

import passwright as pw
from crafted_pictures import chunk, png
from passwright.images.files import decode_picture, read_picture

RNG = np.random.default_rng(0)
RGBA = RNG.integers(1, 256, (3, 5, 4), dtype=np.uint8)
DEEP = RNG.integers(1, 65536, (3, 5, 4), dtype=np.uint16)


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def as_shares(array):
    return array / np.iinfo(array.dtype).max


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize(
    ("color_type", "depth"),
    [(0, 1), (0, 2), (0, 4), (0, 8), (0, 16), (2, 8), (2, 16), (4, 8), (4, 16), (6, 8), (6, 16)],
)
def test_png_of_every_type_and_depth_keeps_every_bit(color_type, depth, interlaced, caplog):
    layout = {0: [0, 0, 0], 2: [0, 1, 2], 4: [0, 0, 0, 1], 6: [0, 1, 2, 3]}[color_type]
    samples = np.random.default_rng(1).integers(0, 2**depth, (9, 11, max(layout) + 1))
    expected = np.ones((9, 11, 4))
    expected[..., : len(layout)] = samples[..., layout] / (2**depth - 1)
    extra = []
    if color_type in (0, 2):  # the first pixel's colour is the transparent one
        extra = [chunk(b"tRNS", samples[0, 0].astype(">u2").tobytes())]
        expected[..., 3] = (samples != samples[0, 0]).any(axis=-1)
    read = decode_picture(png(samples, depth, color_type, *extra, interlaced=interlaced), "a.png")
    np.testing.assert_allclose(as_shares(read), expected, atol=1e-12)
    assert not caplog.records


@pytest.mark.parametrize("depth", [1, 2, 4, 8])
def test_png_palette_with_alpha(depth):
    rng = np.random.default_rng(2)
    palette = rng.integers(0, 256, (2**depth, 4), dtype=np.uint8)
    indices = rng.integers(0, 2**depth, (4, 7))
    data = png(indices, depth, 3, chunk(b"PLTE", palette[:, :3].tobytes()), chunk(b"tRNS", palette[:, 3].tobytes()))
    np.testing.assert_array_equal(decode_picture(data, "a.png"), palette[indices])


def test_sixteen_bits_reach_the_pixels():
    expected = pw.srgb_to_linear(DEEP / 65535) * (DEEP[..., 3:] / 65535)
    expected[..., 3] = DEEP[..., 3] / 65535
    np.testing.assert_allclose(pw.Picture(decode_picture(png(DEEP, 16, 6), "a.png")).pixels, expected, atol=2e-7)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_once(kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    image = Image.fromarray(RGBA[..., :3])
    data = saved(image, kind, exif=exif, lossless=True)
    stored = Image.open(io.BytesIO(saved(image, kind, lossless=True))).convert("RGBA")
    stored.info["exif"] = exif.tobytes()
    expected = np.array(ImageOps.exif_transpose(stored))
    np.testing.assert_array_equal(decode_picture(data, "a"), expected)
    np.testing.assert_array_equal(pw.Picture(Image.open(io.BytesIO(data))).data, expected)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_broken_exif_does_not_stop_a_picture(kind):
    data = saved(Image.fromarray(RGBA[..., :3]), kind, exif=b"Exif\0\0nonsense")
    assert decode_picture(data, "a").shape == (3, 5, 4)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_cmyk(kind):
    data = saved(Image.new("CMYK", (8, 8), (255, 0, 102, 51)), kind)
    np.testing.assert_allclose(decode_picture(data, "a")[0, 0], (0, 204, 122, 255), atol=1)


@pytest.mark.parametrize(
    ("suffix", "options"),
    [(".PNG", {}), (".webp", {"lossless": True}), (".TIF", {"compression": "tiff_lzw"}), (".TGA", {})],
)
def test_lossless_formats_by_any_spelling(tmp_path, suffix, options):
    path = tmp_path / f"mön ❤{suffix}"
    Image.fromarray(RGBA).save(path, **options)
    np.testing.assert_array_equal(read_picture(path), RGBA)


@pytest.mark.parametrize("kind", ["GIF", "BMP", "PNG"])
def test_content_decides_the_format(kind):
    np.testing.assert_array_equal(
        decode_picture(saved(Image.fromarray(RGBA[..., :3]), kind), "a.jpg")[..., :3], RGBA[..., :3]
    )


@pytest.mark.parametrize(
    "options", [{}, {"compression": "lzw", "byteorder": ">"}, {"bigtiff": True}, {"tile": (16, 16)}], ids=str
)
def test_deep_tiff(options):
    data = imagecodecs.tiff_encode(DEEP.copy(), photometric="rgb", extrasample=2, **options)  # it swaps in place
    np.testing.assert_array_equal(decode_picture(data, "a.tif"), DEEP)


def test_tiff_in_planes():
    data = imagecodecs.tiff_encode(np.moveaxis(DEEP[..., :3], -1, 0).copy(), photometric="rgb", planarconfig="separate")
    np.testing.assert_array_equal(decode_picture(data, "a.tif")[..., :3], DEEP[..., :3])


@pytest.mark.parametrize(("extra", "red"), [(1, 2.0), (2, 1.0)], ids=["premultiplied", "straight"])
def test_float_tiff_is_linear(extra, red):
    data = imagecodecs.tiff_encode(np.float32([[[2, 0, 0, 0.5]] * 5] * 6), photometric="rgb", extrasample=extra)
    np.testing.assert_array_equal(decode_picture(data, "a.tif")[0, 0], (red, 0, 0, 0.5))


def test_premultiplied_tiff_is_made_straight():
    data = imagecodecs.tiff_encode(np.uint16([[[100, 0, 500, 500]] * 5] * 6), photometric="rgb", extrasample=1)
    np.testing.assert_array_equal(decode_picture(data, "a.tif")[0, 0], (13107, 0, 65535, 500))


def profile_chunk(profile):
    return chunk(b"iCCP", b"p\0\0" + zlib.compress(profile))


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "TIFF"])
def test_a_profile_is_converted_to_srgb(kind):
    # Adobe RGB has sRGB's red and blue primaries and white, another green, and a gamma of 563/256.
    color = np.array([120, 140, 60])
    red, green, blue = (color / 255) ** (563 / 256)
    linear = [1.39836 * red - 0.39836 * green, green, 1.04293 * blue - 0.04293 * green]
    image = Image.new("RGBA", (2, 3), (*color, 77))
    data = saved(image, kind, icc_profile=imagecodecs.cms_profile("adobergb"), lossless=True)
    np.testing.assert_allclose(decode_picture(data, "a")[2, 1], [*pw.linear_to_srgb(linear) * 255, 77], atol=1)


@pytest.mark.parametrize(("color_type", "depth"), [(0, 8), (0, 16), (2, 16)])
def test_a_linear_profile_is_right_in_the_shadows(color_type, depth):
    ramp = np.arange(0, 250, 7)[None, :, None].repeat(1 + color_type, axis=2)
    profile = imagecodecs.cms_profile("linearrgb") if color_type else imagecodecs.cms_profile("gray", gamma=1.0)
    read = decode_picture(png(ramp, depth, color_type, profile_chunk(profile)), "a.png")
    expected = pw.linear_to_srgb(ramp[..., 0] / (2**depth - 1))
    np.testing.assert_allclose(as_shares(read)[..., 1], expected, atol=1 / 255 if depth == 8 else 2e-4)


def test_cmyk_goes_through_its_profile():
    # A press whose cyan prints as a grey of L* = 50, and whose other inks don't print.
    ramp, grid = bytes(range(256)), b"\xff\x80\x80" * 8 + b"\x80\x80\x80" * 8
    table = b"mft1" + struct.pack(">4x3Bx9i", 4, 3, 2, *np.eye(3, dtype=int).ravel() << 16) + ramp * 4 + grid + ramp * 3
    header = struct.pack(">I4xI12s12x4s88x", 144 + len(table), 0x02100000, b"prtrCMYKLab ", b"acsp")
    profile = header + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table
    inks = Image.frombytes("CMYK", (2, 1), bytes([255, 0, 0, 0, 0, 255, 0, 0]))
    read = decode_picture(saved(inks, "TIFF", icc_profile=profile), "a.tif").astype(int)
    assert np.ptp(read[0, 0, :3]) <= 1 and read[0, 0, 0] < 125
    np.testing.assert_allclose(read[0, 1], 255, atol=1)


def test_a_model_can_ask_for_a_picture_as_it_is_stored():
    exif = Image.Exif()
    exif[0x0112] = 6
    data = saved(Image.fromarray(RGBA), "PNG", exif=exif, icc_profile=imagecodecs.cms_profile("adobergb"))
    np.testing.assert_array_equal(decode_picture(data, "a.png", as_stored=True), RGBA)


def test_an_srgb_profile_changes_nothing():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    np.testing.assert_array_equal(decode_picture(png(DEEP, 16, 6, profile_chunk(profile)), "a.png"), DEEP)


@pytest.mark.parametrize(
    "broken",
    [profile_chunk(imagecodecs.cms_profile("adobergb")[:90]), chunk(b"iCCP", b"p\0\0x!")],
    ids=["cut short", "not compressed"],  # a profile holds its time
)
def test_a_damaged_profile_is_named(broken, caplog):
    with caplog.at_level(logging.WARNING, "passwright"):
        np.testing.assert_array_equal(decode_picture(png(RGBA, 8, 6, broken), "a.png"), RGBA)
    assert "'a.png': its colour profile" in caplog.text


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "RGBX", "YCbCr", "HSV"])
def test_pillow_images(mode):
    image = Image.fromarray(RGBA).convert(mode)
    np.testing.assert_array_equal(pw.Picture(image).data, np.array(image.convert("RGBA")))


def test_sixteen_bit_pillow_grey_is_not_clipped():
    np.testing.assert_allclose(
        pw.Picture(Image.fromarray(DEEP[..., 0])).pixels[..., 2], pw.srgb_to_linear(DEEP[..., 0] / 65535), atol=1e-7
    )


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (np.float64([[[0.25, 2, 0]]]), (0.25, 2, 0, 1)),
        (np.float16([[0.5]]), (0.5, 0.5, 0.5, 1)),
        (np.array([[[0.25, 0.5]]], ">f4"), (0.25, 0.25, 0.25, 0.5)),
        (np.array([[True]]), (1, 1, 1, 1)),
        (np.uint8([[[255, 51]]]), (0.2, 0.2, 0.2, 0.2)),
        (np.array([[[65535, 0, 0, 13107]]], ">u2"), (0.2, 0, 0, 0.2)),
    ],
)
def test_arrays_in_memory_and_in_files(array, expected, tmp_path):
    np.save(tmp_path / "a.npy", array)
    for source in (array, tmp_path / "a.npy"):
        np.testing.assert_allclose(pw.Picture(source).pixels[0, 0], expected, atol=1e-7)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.int64([[[255, 0, 0]]]), "not int64"),
        (np.zeros((3, 8, 8)), r"not \(3, 8, 8\)"),
        (np.zeros((0, 4, 4)), "no pixels"),
        (np.float32([[0, np.nan]]), r"\[0, 1, 0\] is nan"),
        (np.array([[None]]), "not object"),
    ],
)
def test_arrays_that_are_no_picture(array, message, tmp_path):
    np.save(tmp_path / "a.npy", array)
    for source in (array, tmp_path / "a.npy"):
        with pytest.raises(pw.PasswrightError, match=message):
            pw.Picture(source)


def test_a_picture_is_a_private_copy():
    array = RGBA.copy()
    picture = pw.Picture(array)
    array[:] = 0
    np.testing.assert_array_equal(picture.data, RGBA)
    assert not picture.data.flags.writeable


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF"])
def test_a_truncated_file_is_refused_by_name(kind):
    data = saved(Image.fromarray(np.random.default_rng(3).integers(0, 256, (64, 64, 3), dtype=np.uint8)), kind)
    with pytest.raises(pw.PasswrightError, match=r"'half'.*cut short"):
        decode_picture(data[: len(data) // 2], "half")


def test_files_that_are_no_picture(tmp_path):
    (tmp_path / "empty.png").touch()
    (tmp_path / "folder.png").mkdir()
    Image.new("RGB", (2, 2)).save(tmp_path / "program.png", "EPS")
    causes = {"missing": "No such file", "empty": "is empty", "folder": "not a file", "program": "not a PNG, JPEG"}
    for name, cause in causes.items():
        with pytest.raises(pw.PasswrightError, match=f"{name}.png.*{cause}"):
            pw.Picture(tmp_path / f"{name}.png")


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_huge_claims_are_refused_within_a_small_memory_cap(tmp_path):
    (tmp_path / "a.png").write_bytes(png(RGBA, 8, 6, size=(30_000, 30_000)))
    jpeg = saved(Image.new("RGB", (7, 5)), "JPEG")
    (tmp_path / "a.jpg").write_bytes(jpeg.replace(struct.pack(">HH", 5, 7), struct.pack(">HH", 30_000, 30_000), 1))
    tiff = saved(Image.new("RGB", (77, 77)), "TIFF")
    (tmp_path / "a.tif").write_bytes(tiff.replace(struct.pack("<II", 1, 77), struct.pack("<II", 1, 30_000)))
    for name, side in (("a.npy", 30_000), ("short.npy", 16_000)):
        with (tmp_path / name).open("wb") as file:
            header = {"descr": "<f8", "fortran_order": False, "shape": (side, side, 4)}
            np.lib.format.write_array_header_1_0(file, header)
    program = """
import pathlib, resource, sys
import passwright as pw
from passwright.images.files import read_picture
used = int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**28,) * 2)
for path in sorted(pathlib.Path().iterdir()):
    try:
        read_picture(path)
    except pw.PasswrightError as error:
        print(error)
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert done.stdout.count("past the limit") == 4, done.stdout + done.stderr
    assert "'short.npy': it is cut short" in done.stdout


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", ["jpg", "webp", "avif", "tif", "gif"])
def test_pillows_lower_limit_on_pixels_neither_applies_nor_stays_changed(tmp_path, monkeypatch, suffix):
    Image.new("RGB", (64, 48), "white").save(path := tmp_path / f"a.{suffix}")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert read_picture(path).shape == (48, 64, 4)
    assert Image.MAX_IMAGE_PIXELS == 100
