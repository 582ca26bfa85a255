"""Colouring by an attribute."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

import passwright as pw

from . import data, maps
from .maps import Legend

#: Of the range. Rounding must not take a value that is on the border of a bin, or at an end, to the wrong side.
SLACK = 2.0**-18
#: Of the frame's shorter side. With the usual margin, that holds a bar with the widest labels.
BAR_ROOM = {"left": 0.22, "bottom": 0.17, "right": 0.22, "top": 0.17}
LEAST, GREATEST = 1e-30, 1e30  # what float32 can divide by, and what an attribute may be


class Colormap(pw.SurfacePass):
    """Colour each fragment by its value of an attribute, as matplotlib would. Put it before `light`."""

    name = "colormap"
    precedes_lighting = True
    reveals_clear = False

    attribute: str | None = Field(None, description="Its name on the meshes. Left out: the active or the only one.")
    map: maps.Map = Field(
        "viridis",
        description="A name, with _r to reverse it; or colours, or [position, colour] pairs.",
        examples=["magma_r", "tab10", "coolwarm", ["#ff000020", "white", "#0000ffc0"]],
    )
    range: pw.Vec2 | None = Field(
        None, description="The values at the map's ends. Left out: the data's.", examples=[(0.25, 1), (-2, 3), (1, 90)]
    )
    log: bool = Field(False, description="Use a logarithmic scale, on which 0 and less count as NaN.")
    bins: int | None = Field(
        None, ge=2, le=maps.MOST_BINS, description="How many colours. Left out: 256, or the map's own.", examples=[5]
    )
    component: int | None = Field(None, ge=0, le=3, description="Of a vector, from 0. Left out: its length.")
    nan_color: pw.Color = Field("#a9a9a9", description="Where there is no value.")  # type: ignore[assignment]
    under: pw.Color | None = Field(None, description="Below `range`. Left out: the map's first colour.")
    over: pw.Color | None = Field(None, description="Above `range`. Left out: the map's last colour.")
    bar: Literal[False, True, "right", "left", "top", "bottom"] = Field(
        False, description="Draw a colour bar on this side. `true` is on the right."
    )
    title: str | None = Field(None, max_length=200, description="Of the bar. Left out: the attribute's name.")

    def __init__(self, /, **fields: Any) -> None:
        own = maps.from_object(fields.get("map"))
        super().__init__(**fields | own | ({"bins": fields["bins"]} if fields.get("bins") else {}))

    @model_validator(mode="after")
    def _has_a_scale(self) -> Self:
        low, high = self.range or (1, 1)
        if low > high:
            raise pw.PasswrightError("range is [low, high]; to reverse the colours, add _r to the map", ("range",))
        if self.log and low < LEAST:
            raise pw.PasswrightError(f"on a log scale, range starts at {LEAST:g} or more, not {low:g}", ("range",))
        if max(-low, high) > GREATEST:
            raise pw.PasswrightError(f"range should be within ±{GREATEST:g}", ("range",))
        return self

    @property
    def affects_coverage(self) -> bool:  # type: ignore[override]
        stops = () if isinstance(self.map, str) else [color for _, color in self.map]
        named = isinstance(self.map, str) and maps.srgb_bins(self.map, self.bins)[:, 3].min() < 1
        return bool(named or any(color and color[3] < 1 for color in (*stops, self.nan_color, self.under, self.over)))

    @property
    def side(self) -> str | None:
        return "right" if self.bar is True else self.bar or None

    def spare_margins(self) -> pw.Vec4:
        left, bottom, right, top = (room * (side == self.side) for side, room in BAR_ROOM.items())
        return left, bottom, right, top

    @classmethod
    def strategies(cls) -> Mapping[str, Any]:
        from hypothesis import strategies as st

        # A generated frame is smaller than a bar, which would hide it.
        return {"parameters": {"bar": st.just(False), "component": st.none()}}

    def attributes(self) -> Mapping[str, pw.Attribute]:
        """For `verify`: values from a little below the range to a little above it."""
        low, high = self.range or (-0.5, 2)
        margin = (high - low) / 8 or 1
        return {"value": pw.Attribute(self.attribute or data.USUAL, low=low - margin, high=high + margin, nan=True)}

    def expanded(self, scope: pw.PassScope) -> Sequence[pw.Pass]:
        chosen = list(filter(self.selects, scope.meshes))
        name = self.attribute or data.only_attribute(chosen)
        pw.Attribute(name).require_on(chosen)
        chosen = [mesh for mesh in chosen if data.has(mesh, name)]
        width = data.components(chosen, name)
        if chosen and (self.component or 0) >= width:
            raise pw.PasswrightError(f"component counts from 0, and {name!r} has only {width}", ("component",))
        fields = {key: getattr(self, key) for key in self.model_fields_set} | {"attribute": name, "components": width}
        if self.range is None:  # so nothing is out of range
            ends = data.value_range(chosen, name, width, self.component, log=self.log)
            fields |= {"range": np.clip(ends, LEAST if self.log else -GREATEST, GREATEST), "under": None, "over": None}
        lookup = _Lookup.of(fields)
        if self.side:
            from .bar import bar_overlay

            beside = [each for each in scope.passes if isinstance(each, Colormap) and each.side == self.side]
            place = next((index for index, each in enumerate(beside) if each is self), 0)
            scope.finish_with(bar_overlay(lookup.legend(), scope.size, scope.background, place, len(beside) or 1))
        return [lookup]

    def reference(self, f: pw.Fragments) -> None:
        """The pass that `expanded` gives has a range, and its values are measured from `origin`."""
        assert self.range
        (low, high), table = self.range, maps.srgb_bins(self.map, self.bins)
        value = data.mapped(f.attribute("value"), self.component).astype(np.float64)
        missing = ~(value > 0) if self.log else np.isnan(value)
        value = np.where(missing, low, value)
        if self.log:
            along, whole = np.log(value / low), math.log(high / low)
        else:
            along, whole = value - (low - self.attributes()["value"].origin), high - low
        share = along / whole if whole >= LEAST else np.zeros(len(f))
        index = ((share.clip(0, 1) + SLACK) * len(table)).astype(int).clip(max=len(table) - 1)
        colors = np.vstack([pw.srgb_to_linear(table.T[:3]), table[:, 3]]).take(index, axis=1).T
        for where, color in (share < -SLACK, self.under), (share > 1 + SLACK, self.over), (missing, self.nan_color):
            if color is not None and where.any():
                colors[where] = color
        f.color[:, :3] = colors[:, :3]
        f.color[:, 3] *= colors[:, 3]

    def translated(self, offset: pw.Floats) -> Self:
        return self


class _Lookup(Colormap):
    """A `colormap` that has been fitted to its meshes, with the numbers that float32 couldn't work out."""

    components: int
    table: pw.DataSource
    zero: float  # what the GLSL's value is at the low end: the value itself, or its logarithm
    slope: float  # the share of the range for each unit of that
    unit: float  # on a log scale, the value whose logarithm is 0

    glsl = Path("colormap.glsl")
    reveals_clear = False
    affects_coverage = Colormap.affects_coverage
    translated = Colormap.translated

    @classmethod
    def of(cls, fields: dict[str, Any]) -> Self:
        plain = cls(**fields, table="input", zero=0, slope=0, unit=1)
        (low, high), origin = plain.range or (0, 1), plain.attributes()["value"].origin
        whole = math.log2(high / low) if plain.log else high - low
        return plain.replace(
            table=maps.linear_table(plain.map, plain.bins),
            zero=-whole / 2 if plain.log else low - origin,
            slope=1 / whole if whole >= LEAST else 0,
            unit=math.sqrt(low * high) if plain.log else 1,
        )

    def expanded(self, scope: pw.PassScope) -> Sequence[pw.Pass]:
        return [self]

    def affects(self, mesh: pw.Mesh) -> bool:
        return data.has(mesh, self.attribute or "")

    def attributes(self) -> Mapping[str, pw.Attribute]:
        is_length = self.components > 1 and self.component is None
        origin = 0.0 if self.log or is_length or not self.range else self.range[0]
        return {"value": pw.Attribute(self.attribute or "", self.components, origin=origin, nan=True)}

    def source(self) -> pw.Source:
        kind = f"vec{self.components}" if self.components > 1 else "float"
        read = "value" if kind == "float" else "length(value)" if self.component is None else f"value[{self.component}]"
        return pw.Source(f"in {kind} value;\n#define VALUE {read}\n#define LOG {int(self.log)}") + super().source()

    def notes_on(self, meshes: Sequence[pw.Mesh]) -> Sequence[str]:
        if not self.side:
            return ()
        from .lettering import missing_from_font

        missing = missing_from_font(self.legend().title)
        return [f"the bar's font has no {missing!r}; give it another title"] if missing else ()

    def legend(self) -> Legend:
        title = self.attribute or "" if self.title is None else self.title
        low, high = self.range or (0, 1)
        return Legend(self.map, self.bins, low, high, self.log, self.under, self.over, title, self.side or "right")
