"""The HTML report, in a real browser."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

import passwright as pw
from verification.samples import HighWater

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
NAME = "</script><img src=x onerror=document.title='run'>"

# What a reader would do, written into the page for the browser to print.
VISIT = """<script>
const view = [...document.querySelectorAll(".view")].at(-1);
const canvases = [...view.querySelectorAll("canvas")], zoom = view.querySelector(".zoom");
const state = () => view.querySelector(".inspector").innerText;
const seen = {opened: state(), width: canvases[0].offsetWidth, images: document.images.length, title: document.title};
seen.captions = [...view.querySelectorAll("figcaption")].map((caption) => caption.textContent);
seen.colours = canvases.map((canvas) => [...canvas.getContext("2d").getImageData(0, 3, 1, 1).data]);
const box = canvases[0].getBoundingClientRect();
canvases[0].dispatchEvent(new MouseEvent("click", {clientX: box.left + box.width * 0.3, clientY: box.bottom - 5}));
seen.clicked = state();
view.querySelector(".window").dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight"}));
seen.moved = state();
zoom.value = Number(zoom.value) + 1;
zoom.dispatchEvent(new Event("input"));
seen.zoomed = canvases.map((canvas) => canvas.offsetWidth);
document.body.appendChild(document.createElement("output")).textContent = JSON.stringify(seen);
</script>"""


@pytest.mark.skipif(BROWSER is None, reason="needs Chromium")
def test_the_page_shows_a_failure_and_a_pixels_history(tmp_path):
    # Row 3 of 8 has its centres at y = 0.125, just above the level, where the wrong shader still draws.
    scene = pw.Scene([pw.Mesh(pw.shapes.quad(), name=NAME, scale=2, color="red")], pw.Camera(eye=(0, 0, 3), height=2))
    report = pw.verify(pw.Pipeline([HighWater(level=0.115)], size=(8, 8)), scene, examples=0, report=tmp_path / "out")
    page = report.page.read_text("utf-8")
    assert not re.search(r"https?:|<link|<script src", page)
    (tmp_path / "alone.html").write_text(page + VISIT, "utf-8")

    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    command = [BROWSER, *flags.split(), "--disable-component-update", f"--user-data-dir={tmp_path / 'profile'}"]
    command += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command += ["--dump-dom", (tmp_path / "alone.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True).stdout
    seen = json.loads(html.unescape(re.search(r"<output>(.*)</output>", dom)[1]))

    assert seen["captions"] == ["Device", "Reference", "Lowest allowed", "Highest allowed", "Wrong pixels"]
    assert seen["colours"][0] == [255, 0, 0, 255] and [colour[3] for colour in seen["colours"][1:4]] == [0, 0, 0]
    assert seen["colours"][4][0] > 200
    assert ", 3): wrong" in seen["opened"] and "discarded by high_water" in seen["opened"]
    assert "Pixel (2, 7): in range" in seen["clicked"] and "kept" in seen["clicked"]
    assert "Pixel (3, 7)" in seen["moved"]
    assert seen["zoomed"] == pytest.approx([2 * seen["width"]] * 5, abs=1)
    assert "</script><img" in seen["opened"] and (seen["images"], seen["title"]) == (0, "Passwright report")
