"""What we use of dependencies' private parts: each in one file, and each still as we found it."""

import io
import re
import zlib
from pathlib import Path

import moderngl
import numba
import numpy as np
import pytest
from hypothesis import strategies as st
from PIL import Image, JpegImagePlugin

from passwright.backends.gl import binding, internals
from passwright.images.files import pillow_internals
from passwright.verification.campaign.generation import generate
from passwright_reference import jit

ROOT = Path(__file__).parents[2]
ALLOWED_IN = {
    r"\.mglo\b|\._glo\b|\._objects\b|vars\(moderngl\)": {"internals.py"},
    r"\._decoder\b|_getmp\b|\._tagdata\b|frombytes\(.*\"zip\"": {"pillow_internals.py"},
    r"hypothesis\.internal": {"generation.py"},
    r"choices_to_bytes": {"climbing.py"},  # the tests of steering fail if it changes
    r"numba\.core\.\w+ import _|\._rebuild\(|\._defn\b|get_call_template|_nrt=": {"kernel_cache.py", "jit.py"},
    r"\._codegen\b|_optimize_functions|_final_module|insert_user_function": {"compiler.py"},
}


@pytest.mark.parametrize("pattern", ALLOWED_IN)
def test_each_is_used_only_where_it_is_isolated(pattern):
    files = [file for folder in ("framework", "passes", "reference") for file in (ROOT / folder).rglob("*.py")]
    assert {file.name for file in files if re.search(pattern, file.read_text("utf-8"))} == ALLOWED_IN[pattern]


def test_moderngl():
    default = vars(moderngl)["_store"].default_context
    context = binding.create(0)
    assert vars(moderngl)["_store"].default_context is default
    with binding.entered(internals.loader(context)):
        other = internals.alias(context, "context_gc")
        kept, sampler, framebuffer = other.texture((1, 1), 4), other.sampler(), other.simple_framebuffer((1, 1))
        other.texture((1, 1), 4)
        assert (len(other.objects), len(context.objects)) == (1, 0)
        assert internals.sampler_name(sampler) > 0 and internals.belongs_to(kept, context)
        kept.release()
        assert not internals.belongs_to(kept, context)
        internals.inner(framebuffer).use()
        assert internals.inner(context).fbo is internals.inner(framebuffer) and context.fbo is not framebuffer
    binding.release(context)
    assert internals.loader(context) is None


def test_pillow():
    def saved(kind, **options):
        Image.new("RGB", (2, 2)).save(file := io.BytesIO(), kind, **options)
        file.seek(0)
        return file

    rows = zlib.compress(bytes([0, 1, 2, 3, 4, 5, 6]))
    for layout, expected in ("RGB;16B", [1, 3, 5]), ("RGB;16L", [2, 4, 6]):
        assert pillow_internals.unfiltered(rows, (1, 1), "RGB", layout, interlaced=True).tolist() == [[expected]]
    tags = Image.Exif()
    tags[315] = "an artist"
    assert b"an artist" in pillow_internals.avif_exif(Image.open(saved("AVIF", exif=tags)))
    assert pillow_internals.tag_bytes(Image.open(saved("TIFF", exif=tags)).tag_v2, 315) == b"an artist\0"
    pair = saved("MPO", save_all=True, append_images=[Image.new("RGB", (2, 2))])
    assert pillow_internals.later_picture_types(JpegImagePlugin.JpegImageFile(pair)) == ["Undefined"]


def test_a_tiff_that_pillow_has_loaded_and_closed_keeps_its_xmp(tmp_path):
    Image.new("RGB", (2, 2)).save(tmp_path / "a.tif", tiffinfo={700: b"<x:xmpmeta/>"})
    with Image.open(tmp_path / "a.tif") as image:
        image.load()
    assert pillow_internals.tag_bytes(image.tag_v2, 700) == b"<x:xmpmeta/>"


def test_hypothesis_takes_its_choices_from_our_backend():
    numbers = st.integers(0, 10**9)
    assert generate(numbers, 3, "a") == generate(numbers, 5, "a")[:3] != generate(numbers, 3, "b")


def test_numba_stores_and_loads_through_our_cache(tmp_path, monkeypatch):
    def add(values):
        return step(values[0], 1) + step(values[0], 2)

    step = jit.inline(lambda value, more: value + more)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(jit.compiled, "set", lambda: None)
    first, second = jit.bare_kernel(add), jit.bare_kernel(add)
    assert first(np.ones(1)) == second(np.ones(1)) == 5
    assert (len(first.stats.cache_misses), len(second.stats.cache_hits)) == (1, 1)
    assert step.signatures == [(numba.float64, numba.int64)]
    with pytest.raises(TypeError):  # a step has no machine code of its own
        step(1.0, 1)
