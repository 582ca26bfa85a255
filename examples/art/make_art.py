"""Draws the pictures in this folder that the image-pass examples use: python examples/art/make_art.py"""

from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageDraw

FINE = 4  # shapes are drawn this many times too large, then reduced, to smooth their edges


class Canvas:
    """A transparent picture, and shapes placed in its final pixels from the top left."""

    def __init__(self, width, height):
        self.width, self.height = width, height
        self.image = Image.new("RGBA", (width * FINE, height * FINE))
        self.pen = ImageDraw.Draw(self.image)

    def disc(self, x, y, radius, color):
        self.pen.circle((x * FINE, y * FINE), radius * FINE, color)

    def box(self, corners, radius, color, **options):
        self.pen.rounded_rectangle([value * FINE for value in corners], radius * FINE, color, **options)

    def polygon(self, points, color):
        self.pen.polygon([(x * FINE, y * FINE) for x, y in points], color)

    def cloud(self, x, y, size, color):
        """(x, y) is the middle of its flat base."""
        self.box((x - size, y - 0.44 * size, x + size, y), 0.22 * size, color)
        for along, up, radius in ((-0.45, 0.44, 0.3), (0.02, 0.56, 0.42), (0.5, 0.38, 0.27)):
            self.disc(x + along * size, y - up * size, radius * size, color)

    def pine(self, x, y, height, color):
        for tier in range(4):
            top, half = y - height * (1 - 0.2 * tier), height * (0.11 + 0.045 * tier)
            self.polygon([(x, top), (x - half, top + 0.42 * height), (x + half, top + 0.42 * height)], color)

    def save(self, name):
        self.image.reduce(FINE).save(Path(__file__).with_name(name), optimize=True)


def sky():
    stops = np.array([ImageColor.getrgb(color) for color in ("#2b4c9b", "#7a8fd6", "#f7a9a0", "#ffd98e", "#ffd98e")])
    rows = np.stack([np.interp(range(256), (0, 70, 140, 195, 255), channel) for channel in stops.T], axis=-1)
    Image.fromarray(rows.round().astype(np.uint8)[:, None]).save(Path(__file__).with_name("sky.png"))


def clouds():
    canvas = Canvas(1280, 260)
    for x, y, size in ((330, 70, 60), (760, 205, 55), (1010, 60, 70), (20, 215, 50)):
        canvas.cloud(x, y, size, "#ffe9ee99")
    for x, y, size in ((150, 150, 125), (580, 135, 105), (1130, 200, 140)):
        canvas.cloud(x, y + 10, size, "#f3c4cf")
        canvas.cloud(x, y, size, "#fffaf5")
    canvas.save("clouds.png")


def ground():
    canvas = Canvas(1280, 440)
    canvas.disc(860, 130, 84, "#fff6d5")
    rng = np.random.default_rng(5)
    x = np.arange(canvas.width + 1)
    ranges = (  # height of the ridge, its swing, the spacing of its peaks, colour, trees
        (160, 75, 150, "#c58bb0", 0),
        (235, 50, 190, "#8a6aa8", 0),
        (315, 28, 330, "#4b4f8f", 38),
        (395, 22, 420, "#1f2c56", 105),
    )
    for level, swing, spacing, color, trees in ranges:
        ridge = np.full(len(x), float(level))
        for octave in range(4):
            knots = np.arange(0, canvas.width + spacing, spacing / 2**octave)
            ridge += np.interp(x, knots, rng.uniform(-1, 1, len(knots))) * swing / 2.4**octave
        canvas.polygon([*zip(x, ridge, strict=True), (canvas.width, canvas.height), (0, canvas.height)], color)
        for place in rng.integers(0, canvas.width, 1700 // trees) if trees else ():
            canvas.pine(place, ridge[place] + 4, trees * rng.uniform(0.6, 1.2), color)
    canvas.save("ground.png")


def pane():
    """The shape of a pane of glass, and what is printed on it."""
    shape, face = Canvas(560, 300), Canvas(560, 300)
    shape.box((0, 0, 560, 300), 36, "white")
    shape.save("pane.png")
    face.box((0, 0, 560, 300), 36, "#ffffff1c", outline="#ffffff70", width=2 * FINE)
    face.disc(128, 92, 42, "#ffd257")
    face.cloud(102, 140, 58, "white")
    face.box((220, 66, 440, 88), 11, "white")
    face.box((220, 108, 360, 122), 7, "#ffffffa0")
    for day, height in enumerate((34, 52, 44, 70, 84, 62, 48, 58, 38)):
        face.box((48 + 55 * day, 262 - height, 72 + 55 * day, 262), 12, "#ffd257" if day == 4 else "#ffffffb0")
    face.save("pane_face.png")


if __name__ == "__main__":
    for draw in (sky, clouds, ground, pane):
        draw()
