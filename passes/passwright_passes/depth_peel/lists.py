"""Per-pixel linked lists: one draw for all layers, on OpenGL 4.3."""

import math
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import passwright as pw

from .bounds import Box, TooDeepError, covered_box, overlap, screen_bounds, split, split_by_load
from .peel import COPY, CULLING, MOST_CULLED

if TYPE_CHECKING:
    import moderngl

COLLECT, RESOLVE, REPAIR, TAKE = (Path(f"{name}.glsl") for name in ("collect", "resolve", "repair", "take"))

NODE_BYTES = {"Colors": 16, "Links": 8, "Details": 8, "Cells": 4}
SPACING, RUN, MOST_STRIPES = 32, 256, 16  # as in collect.glsl
STATUS_BYTES = 4 * SPACING * MOST_STRIPES
PIXELS_PER_STRIPE = 2**16  # with fewer, one stripe could get most of the fragments
WINDOW = 32  # as in sorted_window.glsl
STAND_IN = 6  # fragments in a list that a variant takes for thousands. Others are left to test the sorting
FRAGMENTS_PER_CALL = 4096  # that cost about as much as a draw call
FEWEST_NODES, MOST_NODES = 2**16, 2**25  # at most 1.2 GB; past that the frame is drawn in tiles
HUGE_FRAME = 2**23  # samples. Past 4K, a software driver's targets take much of main memory, so its lists take tiles
THRIFTY_NODES = 3 * 2**20  # in such a frame: 113 MB
SMALL_TILE, FEW_TILES = 2**20, 4  # fragments, and tiles that are taken only to save memory
FRAGMENTS_PER_PRIMITIVE = 1000  # from which setting the primitives up again costs under 1% of a frame
HEADROOM = 1.25  # so that a moving scene seldom has to be drawn twice
FETCH = "GL_EXT_shader_framebuffer_fetch"
TIGHT_NODES = 4 * RUN  # too few for most frames, however small

BUFFER = pw.Variants("depth_peel.buffer", "whole frame", "tiles")
COUNTERS = pw.Variants("depth_peel.counters", "by size", "single", "stripes")
EXTENT = pw.Variants("depth_peel.extent", "frame", "meshes")
LENGTH = pw.Variants("depth_peel.length", "any", "too long", "cut short")
NODES = pw.Variants("depth_peel.nodes", "single", "pairs")
ORDER = pw.Variants("depth_peel.order", "as given", "far to near")


class Status(NamedTuple):
    used: int  # the size of buffer that the draw needed
    overflowed: bool
    unsorted: int
    deepest: int


class Lists:
    """One frame's lists. The buffer size and each tile's fragments are the first guess for the next frame."""

    def __init__(self, gpu: "pw.GpuDrawing", limit: int | None) -> None:
        self.gpu, self.limit = gpu, limit and min(limit, MOST_NODES)
        self.most = min(
            MOST_NODES, gpu.context.info["GL_MAX_SHADER_STORAGE_BLOCK_SIZE"] % 2**32 // NODE_BYTES["Colors"]
        )
        counters = COUNTERS.choose()
        self.striped = gpu.software if counters == "by size" else counters == "stripes"
        self.bands = gpu.bands()
        if gpu.software and (gpu.size[0] * gpu.size[1] > HUGE_FRAME or len(self.bands) > 1):
            self.most = min(self.most, THRIFTY_NODES)
        stripes = min(gpu.size[0] * gpu.size[1] // PIXELS_PER_STRIPE, MOST_STRIPES) if self.striped else 1
        stripes = max(stripes, 2) if counters == "stripes" else stripes
        self.stripe_bits = max(stripes, 1).bit_length() - 1
        self.paired = FETCH in gpu.context.extensions and NODES.choose("pairs" if gpu.software else "single") == "pairs"
        if BUFFER.choose() == "tiles":
            self.most = TIGHT_NODES << self.stripe_bits
        # A software driver takes a third as long over an empty pixel as over a deep one.
        large = gpu.software and gpu.size[0] * gpu.size[1] > PIXELS_PER_STRIPE
        bounded = EXTENT.choose("meshes" if large else "frame") == "meshes"
        self.box: Box = covered_box(gpu) if bounded else (0, 0, *gpu.size)
        self.heads = gpu.target(components=1, dtype="u4", clear=0)
        # Where one texel of the backdrop stands for many samples, the frame need never exist beside the result.
        self.replaces = self.box[2:] == gpu.size or gpu.backdrop.size != gpu.size
        self.result = gpu.copy_of_backdrop() if self.replaces and self.box[2:] != gpu.size else gpu.target()
        self.counts = gpu.target(components=1, clear=0) if limit else None
        self.layers: list[tuple[moderngl.Texture, moderngl.Texture]] = []
        self.buffers: dict[str, moderngl.Buffer] = {}

    def render(self) -> None:
        gpu, memory = self.gpu, self.gpu.memory
        known = memory.get("size") == gpu.size
        expected = memory["loads"] if known else [(self.box, self.box[2] * self.box[3])]
        boxes = filter(None, (overlap(self.box, band) for band in self.bands))
        room = self._room(fragments := sum(count for _, count in expected))
        tiles = [tile for box in boxes for tile in split_by_load(box, expected, room)]
        self._reserve(min(fragments if known else gpu.size[0] * gpu.size[1] // 2, room))
        loads = []
        while tiles:
            status = self._draw(tile := tiles.pop(), may_overflow=not known)
            if status.overflowed:
                gpu.clear(self.heads, scissor=tile)
                room = self._room(status.used)
                fits = self.capacity <= status.used < room * HEADROOM  # the count itself may have wrapped round
                tiles += [tile] if fits else split(tile, max(2, int(status.used // room) + 1))
                self._reserve(status.used if fits else room)
                continue
            loads.append((tile, status.used))
            if status.unsorted:
                self._repair(status.unsorted)
        memory.update(size=gpu.size, loads=loads)
        for color, depth in self.layers:
            gpu.add_layer(color, depth)
        if self.limit and self.counts:
            gpu.report_cut_short(self.counts, self.limit)
        if self.replaces:
            gpu.frame = self.result
        else:
            gpu.run(COPY, gpu.frame, scissor=self.box, image=self.result)

    def _room(self, fragments: int) -> float:
        """How many of so many fragments one tile should have.

        A software driver's buffers are in main memory, so it takes a few tiles where drawing again is nearly free.
        """
        room, meshes = self.most / HEADROOM, self.gpu.meshes
        large = self.gpu.software and fragments > SMALL_TILE
        if large and fragments > FRAGMENTS_PER_PRIMITIVE * sum(mesh.geometry.primitive_count for mesh in meshes):
            return min(room, max(fragments / FEW_TILES, SMALL_TILE))
        return room

    def _reserve(self, fragments: float) -> None:
        # The size stays while it is about right, so that the pool has the same buffers from frame to frame.
        wanted, last = max(math.ceil(fragments * HEADROOM), FEWEST_NODES), self.gpu.memory.get("capacity", 0)
        self.capacity = self.gpu.memory["capacity"] = min(last if fragments < last <= 4 * wanted else wanted, self.most)
        self.gpu.release(*self.buffers.values())
        self.buffers = {name: self.gpu.buffer(size * self.capacity) for name, size in NODE_BYTES.items()}
        self.buffers["Status"] = self.gpu.buffer(STATUS_BYTES)

    def _draw(self, tile: Box, *, may_overflow: bool) -> Status:
        gpu = self.gpu
        self.buffers["Status"].write(bytes(STATUS_BYTES))
        order = self._order(tile)
        nodes = self._nodes("writeonly", STRIPED=self.striped)
        into = nodes.pop("heads") if self.paired else ()
        gpu.draw(COLLECT, into=into, blend="replace", order=order, scissor=tile, stripe_bits=self.stripe_bits, **nodes)
        if may_overflow and (status := self._status()).overflowed:  # worth a wait, to save resolving it in vain
            return status
        gpu.map(RESOLVE, self.result, scissor=tile, first_nodes=self.heads, **self._blending("readonly"))
        return self._status()

    def _order(self, tile: Box) -> list[int] | None:
        """The meshes to draw. The picture is the same in any order, but nearly sorted lists resolve fastest."""
        gpu, (_, first, _, rows) = self.gpu, tile
        order = gpu.far_to_near() if self._worth_sorting() else None
        if tile == self.box or not 1 < len(gpu.meshes) <= MOST_CULLED or CULLING.choose() == "none":
            return order
        low, high = self._bounds
        reaches = ((low[:, 1] <= first + rows) & (high[:, 1] >= first)).tolist()
        return [index for index in order or range(len(gpu.meshes)) if reaches[index]]

    @cached_property
    def _bounds(self) -> tuple[pw.Floats, pw.Floats]:
        return screen_bounds(self.gpu, [mesh.corners for mesh in self.gpu.meshes], self.gpu.meshes)

    def _worth_sorting(self) -> bool:
        """Sorting costs a draw call for each mesh."""
        worth = WINDOW < len(self.gpu.meshes) < self.capacity // FRAGMENTS_PER_CALL
        return ORDER.choose("far to near" if worth else "as given") == "far to near"

    def _repair(self, pixels: int) -> None:
        """Sort and blend the lists that overflowed the sorting window, and write their layers."""
        gpu, count = self.gpu, -(-min(pixels, self.capacity) // 64)
        groups = min(count, 1024), -(-count // 1024)
        refused: dict[str, Any] = {"too_long": -1, "cut_short": -1}
        if (length := LENGTH.choose()) != "any":
            refused[length.replace(" ", "_")] = STAND_IN
        gpu.compute(REPAIR, groups, result=self.result, **refused, **self._blending("coherent"))
        deepest = self._status().deepest
        for index in range(min(deepest, self.limit or deepest) if gpu.wants_layers else 0):
            if index == len(self.layers):
                self.layers.append((gpu.target(clear=0), gpu.target(components=1, clear=1)))
            color, depth = self.layers[index]
            gpu.compute(TAKE, groups, color=color, depth=depth, **self._nodes("readonly"))

    def _nodes(self, access: str, **defines: object) -> dict[str, Any]:
        """The arguments for nodes.glsl. `access` says how the shader uses the links."""
        defines |= {"LINKS": access, "PAIRED": self.paired}
        return {"heads": self.heads, "capacity": self.capacity, "defines": defines, **self.buffers}

    def _blending(self, access: str) -> dict[str, Any]:
        nodes = self._nodes(access, LIMITED=self.limit is not None, LAYERS=self.gpu.wants_layers)
        counts = {"counts": self.counts} if self.counts else {}
        behind = self.gpu.backdrop
        scale = min(behind.width / self.gpu.size[0], behind.height / self.gpu.size[1])
        return {"behind": behind, "behind_scale": scale, "limit": self.limit or MOST_NODES, **counts, **nodes}

    def _status(self) -> Status:
        overflowed, unfinished, unsorted, deepest, *counts = memoryview(self.buffers["Status"].read()).cast("I")
        if unfinished:
            raise TooDeepError
        return Status((max(counts[::SPACING]) + RUN) << self.stripe_bits, overflowed > 0, unsorted, deepest)
