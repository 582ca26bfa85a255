"""Sheets: all of a frame's fragments from a few draws of each mesh, on OpenGL 3.3.

Peeling draws the scene once for each layer of its deepest pixel. But meshes that don't overlap are together only as
deep as one of them. So each such group is peeled alone, and in no depth order: a draw takes each sample's latest front
face and latest back face that no draw before it took. That makes two sheets, which is all of a convex solid. The tiles
of each sheet that have fragments are packed into an atlas, and one shader sorts and blends them.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

import passwright as pw

from .bounds import Box, TooDeepError, split
from .groups import TILE, Drawn, Piece, Tiles, find_groups
from .peel import COPY
from .remainder import Chosen, Remainder

if TYPE_CHECKING:
    import moderngl

SHEET, DEEPEST, PACK, MERGE = (Path(f"{name}.glsl") for name in ("sheet", "deepest", "pack", "merge"))
OPAQUE_BACK = "vec4 apply(Fragment f) { return vec4(f.color.a < 1.0 ? 2.0 : pw_linear_depth + pw_depth_margin); }"

# It takes as many texture units as sheet.glsl, and does nothing else.
AS_MANY_UNITS = """uniform sampler2D earlier_fronts, earlier_backs, opaque_backs;
vec4 apply(Fragment f) {
    vec4 sum = f.color + texelFetch(earlier_fronts, f.cell, 0) + texelFetch(earlier_backs, f.cell, 0);
#if HIDES
    sum += texelFetch(opaque_backs, f.cell, 0);
#endif
    return sum;
}"""

WIDTH, MOST_SHEETS = 2048, 512  # of the atlas, and over one tile; as in atlas.glsl
ROW = WIDTH // TILE**2  # tiles
FEWEST_ROWS, MOST_ROWS = 32, 4096  # at most 268 MB; past that the frame is drawn in bands
MOST_DRAWS = 48  # of one group. Peeling most often finds the frame opaque before that, and stops
TURNS, FEW_TURNS = 60_000, 100  # of merge.glsl's loops in one pixel; llvmpipe ends them after 65,535
SMALL_FRAME = 2**16  # samples. In a larger one, a program for first draws, which fetches nothing, repays its compiling
HEADROOM = 1.125  # so that a moving scene seldom has to be drawn twice

ATLAS = pw.Variants("depth_peel.atlas", "whole frame", "bands", "few turns")
FIRST_DRAW = pw.Variants("depth_peel.first_draw", "general", "specialised")


class Sheet(NamedTuple):
    tiles: Tiles
    row: int  # of the atlas, from which they follow each other


class TextureUnitsError(Exception):
    """The meshes' own textures leave too few units for sheets, which take up to two more than peeling."""


class Sheets:
    """One frame's sheets. The room that they took is the first guess for the next frame."""

    def __init__(self, gpu: "pw.GpuDrawing", limit: int | None) -> None:
        self.gpu, self.limit, self.variant = gpu, limit and min(limit, MOST_SHEETS), ATLAS.choose()
        self.most = min(MOST_ROWS, gpu.context.info["GL_MAX_TEXTURE_SIZE"])
        self.columns, rows = (-(-length // TILE) for length in gpu.size)
        self.grid = rows, self.columns
        self.groups = find_groups(gpu)
        large = gpu.software and gpu.size[0] * gpu.size[1] > SMALL_FRAME
        self.specialised = FIRST_DRAW.choose("specialised" if large else "general") == "specialised"
        self.counts = gpu.target(components=2, dtype="f2")
        self.values = [gpu.target() for _ in range(4)]
        self.triangles, self.earlier = ([gpu.target(components=2) for _ in range(2)] for _ in range(2))
        self.front = gpu.target()
        self.totals = [gpu.target(components=1, clear=0)] if limit else []
        self.atlas: list[moderngl.Texture] = []
        self.rows = self.used = self.draws = 0
        # Without this, every fragment inside an opaque model would be kept. Under a limit, those are counted.
        opaque = [index for index, mesh in enumerate(gpu.meshes) if mesh.color[3] >= 1 or mesh.alpha_mode != "blend"]
        self.hiding = {"opaque_backs": gpu.target(components=1, clear=2)} if opaque and not limit else {}
        if self.hiding:
            gpu.draw(OPAQUE_BACK, into=self.hiding["opaque_backs"], blend="min", order=opaque)

    def render(self) -> None:
        gpu, covered = self.gpu, [self._covered(group) for group in self.groups]
        if not covered:
            return
        whole = self._box(np.concatenate(covered))
        for target in (*self.values, *self.triangles, *self.earlier, self.front):
            gpu.clear(target, 0, scissor=self._samples(whole))
        bands, depth, deepest = [whole], gpu.memory.get("sheets", 2.0), 1.0
        if self.variant == "bands" and whole[2:] != (1, 1):
            bands, depth = split(whole, 3), 0  # and so the atlas starts too small
        while bands:
            band = bands.pop()
            inside = [self._within(tiles, band) for tiles in covered]
            if not (rows := sum(-(-len(tiles) // ROW) for tiles in inside)):
                continue
            if (wanted := int(rows * depth * HEADROOM) + 1) > self.most and band[2:] != (1, 1):
                bands += split(band, wanted // self.most + 1)
                continue
            self._reserve(wanted)
            if (sheets := self._collect(inside)) is not None:
                self._merge(sheets, band)
                deepest = max(deepest, self.used / rows)
            elif wanted > self.most:
                raise TooDeepError
            else:
                depth = 1.5 * self.used / rows
                bands.append(band)
        gpu.memory["sheets"] = deepest
        if self.limit:
            gpu.report_cut_short(self.totals[0], self.limit)
        gpu.run(COPY, gpu.frame, blend="over", scissor=self._samples(whole), image=self.front)

    def _reserve(self, rows: int) -> None:
        # The size stays while it is about right, so that the pool has the same targets from frame to frame.
        last, fewest = (0, 1) if self.variant == "bands" else (self.gpu.memory.get("rows", 0), FEWEST_ROWS)
        rows = max(rows, fewest)
        if (rows := min(last if rows <= last <= 4 * rows else int(rows * HEADROOM), self.most)) > self.rows:
            self.gpu.memory["rows"] = rows
            self.gpu.release(*self.atlas)
            self.rows, self.atlas = rows, [self.gpu.target((WIDTH, rows), dtype=dtype) for dtype in ("f4", "i4")]

    def _collect(self, inside: list[Tiles]) -> list[Sheet] | None:
        """The sheets of each group over some of its tiles, or None if they overflow the atlas."""
        sheets: list[Sheet] = []
        self.used = 0
        for group, tiles in zip(self.groups, inside, strict=True):
            if not len(tiles):
                continue
            self.gpu.clear(self.counts, 0, scissor=self._samples(self._box(tiles)))
            left = Remainder(self.gpu, group, self.grid)
            self._draw(left.pieces_over(tiles), tiles, first=True)
            deepest = self._deepest(tiles)
            if deepest.max() > MOST_DRAWS:
                raise TooDeepError
            # With the deepest first, the tiles of each of a side's sheets are the start of one list.
            by_depth = [tiles[np.argsort(-depths, kind="stable")[: np.count_nonzero(depths)]] for depths in deepest.T]
            listed = [self._upload(each) for each in by_depth]
            for taken in range(int(deepest.max())):
                if taken:
                    deeper = tiles[(deepest > taken).any(axis=1)]
                    self._draw(left.triangles_over(deeper), deeper, first=False)
                for side in range(2):
                    if not (count := np.count_nonzero(deepest[:, side] > taken)):
                        continue
                    sheets.append(sheet := Sheet(by_depth[side][:count], self.used))
                    self.used += -(-len(sheet.tiles) // ROW)
                    if self.used > self.rows:
                        return None
                    self._pack(sheet, side, listed[side])
        return sheets

    def _draw(self, order: Sequence[Drawn | Chosen], tiles: Tiles, *, first: bool) -> None:
        self.draws += 1
        self.triangles, self.earlier = self.earlier, self.triangles
        inputs: dict[str, Any] = {"earlier_fronts": self.earlier[0], "earlier_backs": self.earlier[1], **self.hiding}
        defines = {"HIDES": bool(self.hiding), "ONLY_FIRST": first and self.specialised}
        inputs |= {"scissor": self._samples(self._box(tiles)), "defines": defines}
        draw = partial(self.gpu.draw, blend="over", order=order, **inputs)
        try:
            draw(SHEET, into=(*self.values, *self.triangles, self.counts), first=first, serial=self.draws)
        except pw.PasswrightError:
            # Each driver words that limit in its own way, so the cause is found by trial. If it is a surface pass's own
            # error, peeling will raise it again.
            try:
                draw(AS_MANY_UNITS, into=self.front)
            except pw.PasswrightError:
                raise TextureUnitsError from None
            raise

    def _deepest(self, tiles: Tiles) -> pw.Floats:
        """The most front faces, and back faces, in a sample of each tile. It waits for the GPU."""
        gpu, listed = self.gpu, self._upload(tiles)
        found = gpu.target(listed.size, components=2)
        gpu.run(DEEPEST, found, scissor=(0, 0, ROW, -(-len(tiles) // ROW)), tiles=listed, counts=self.counts)
        deepest = gpu.read(found)[::-1].reshape(-1, 2)[: len(tiles)]
        gpu.release(listed, found)
        return deepest

    def _pack(self, sheet: Sheet, side: int, listed: "moderngl.Texture") -> None:
        self.gpu.run(
            PACK,
            self.atlas,
            scissor=(0, sheet.row, WIDTH, -(-len(sheet.tiles) // ROW)),
            tiles=listed,
            first_row=sheet.row,
            serial=self.draws,
            colors=self.values[2 * side],
            depths=self.values[2 * side + 1],
            triangles=self.triangles[side],
        )

    def _merge(self, sheets: list[Sheet], band: Box) -> None:
        if not sheets:
            return
        gpu, box = self.gpu, self._samples(band)
        tiles = np.concatenate([sheet.tiles for sheet in sheets])
        places = np.concatenate([sheet.row * ROW + np.arange(len(sheet.tiles)) for sheet in sheets])
        counts = np.bincount(tiles, minlength=self.grid[0] * self.columns)
        if counts.max() > MOST_SHEETS:
            raise TooDeepError
        inputs = {
            "lists": gpu.upload(np.column_stack([counts.cumsum() - counts, counts]).reshape(*self.grid, 2)),
            "places": gpu.upload(_in_rows(places[tiles.argsort(kind="stable")], WIDTH)),
            "colors": self.atlas[0],
            "keys": self.atlas[1],
        }
        bounds = {"turns": FEW_TURNS if self.variant == "few turns" else TURNS, "limit": self.limit or MOST_SHEETS}
        merge = partial(gpu.run, MERGE, (self.front, *self.totals), scissor=box)
        [finished] = gpu.count([partial(merge, **bounds, **inputs)])
        gpu.release(inputs["lists"], inputs["places"])
        if finished < box[2] * box[3]:
            raise TooDeepError

    def _upload(self, tiles: Tiles) -> "moderngl.Texture":
        """The first sample of each tile, with as many in a row as the atlas has."""
        rows, columns = np.divmod(_in_rows(tiles, ROW), self.columns)
        return self.gpu.upload(TILE * np.dstack([columns, rows]))

    def _covered(self, group: list[Piece]) -> Tiles:
        covered = np.zeros(self.grid, bool)
        for piece in group:
            covered[piece.tiles] = True
        return np.flatnonzero(covered)

    def _within(self, tiles: Tiles, band: Box) -> Tiles:
        (rows, columns), (x, y, width, height) = np.divmod(tiles, self.columns), band
        return tiles[(x <= columns) & (columns < x + width) & (y <= rows) & (rows < y + height)]

    def _box(self, tiles: Tiles) -> Box:
        rows, columns = np.divmod(tiles, self.columns)
        x, y = int(columns.min()), int(rows.min())
        return x, y, int(columns.max()) + 1 - x, int(rows.max()) + 1 - y

    def _samples(self, tiles: Box) -> Box:
        x, y, width, height = (TILE * value for value in tiles)
        return x, y, min(width, self.gpu.size[0] - x), min(height, self.gpu.size[1] - y)


def _round_up(rows: int) -> int:
    """To a power of two, so that the pool has the same targets from frame to frame."""
    return 1 << max(rows - 1, 0).bit_length()


def _in_rows(numbers: Tiles, width: int) -> Tiles:
    padded = np.zeros((_round_up(-(-len(numbers) // width)), width), np.intp)
    padded.flat[: len(numbers)] = numbers
    return padded
