"""Physically based shading by glTF's material model. docs/materials.md states the formulas."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, PlainValidator, TypeAdapter, ValidationError, field_validator

import passwright as pw

from ..light import BRIGHTNESS, MAX_LIGHTS
from ..scopes import is_given_translucency
from ..shadows import Caster, Lighting, ShadowLight
from . import environment as environments
from . import lights as punctual
from . import material
from .shadows import GlassCaster, as_shadow_light, split_main_light

STUDIO = "studio"
#: The studio's key light, which stands in its largest soft box. It gives highlights a core, and can cast shadows.
KEY_DIRECTION, KEY_COLOR = (-0.3, 0.7, 0.65), (0.4, 0.4, 0.4)
STUDIO_AS_FILL = 0.4  # its intensity beside `directions`, which then give the shape

_HERE = Path(__file__).parent
_EXAMPLE_SKY = [[[2, 1, 0], [0, 0, 1], [0.5, 3, 2], [1, 1, 1]], [[0, 0, 0], [1, 0, 0], [0, 0.5, 0], [0, 0, 0.5]]]
_EXAMPLE_LIGHTS: list[Any] = [
    [{"position": (0.5, 1.5, 1), "intensity": 4}],
    [
        {"type": "spot", "position": (0.2, 0.3, 2), "intensity": 6, "inner_angle": 5, "outer_angle": 35, "range": 4},
        {"type": "directional", "direction": (1, -2, -1), "color": (1, 0.5, 0.2)},
        {"position": (-1, 0.5, -1.5), "color": (0.3, 0.6, 1), "intensity": 5, "range": 3},
    ],
]


def _turned(angle: float, x: float, y: float, z: float) -> pw.Vec3:
    """About y, as the environment turns."""
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    return cos * x + sin * z, y, cos * z - sin * x


def _environment(given: Any) -> pw.Picture | pw.Vec4 | str:
    if isinstance(given, pw.Picture) or (isinstance(given, str) and given == STUDIO):
        return given
    is_file = isinstance(given, Path) or (isinstance(given, str) and Path(given).suffix[1:].isalnum())
    if is_file or hasattr(given, "getbands") or getattr(given, "ndim", 0) > 1:
        return pw.Picture(given)
    if isinstance(given, list) and given and isinstance(given[0], list):
        return pw.Picture(np.array(given, float))
    try:
        return TypeAdapter[pw.Vec4](pw.Color).validate_python(given)
    except ValidationError as error:
        problem = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise ValueError(f'give "{STUDIO}", a picture\'s file or a colour; {problem}') from None


Environment = Annotated[pw.Picture | pw.Vec4 | str, PlainValidator(_environment, json_schema_input_type=Any)]


class Pbr(Lighting):
    """glTF's materials, lit by an environment and by punctual lights. Adds each mesh's emission."""

    name = "pbr"
    reveals_clear = False
    hides = False  # the clearest glass keeps 1% of its alpha

    environment: Environment = Field(
        STUDIO,
        examples=[STUDIO, "white", (0.1, 0.3, 0.6), _EXAMPLE_SKY],
        description='The light from all round: "studio", a colour, or an equirectangular picture.',
    )
    environment_intensity: float | None = Field(
        None, ge=0, le=1e6, examples=[0, 1, 2], description="Left out: 1, or 0.4 for the studio with directions."
    )
    environment_rotation: float = Field(0, ge=-3600, le=3600, examples=[-180, 0, 360], description="Degrees about y.")
    directions: list[pw.Vec3] = Field([], max_length=MAX_LIGHTS, description="Toward each light, in world space.")
    colors: list[pw.Color] = Field([], max_length=MAX_LIGHTS, description="Of each light in turn. Left out: 0.9.")
    lights: tuple[pw.PunctualLight, ...] = Field(
        (), max_length=punctual.MOST, examples=_EXAMPLE_LIGHTS, description="Point, spot and directional lights."
    )
    mesh_lights: float = Field(1, ge=0, le=1e6, examples=[0, 2], description="Multiplies the lights that meshes carry.")
    tonemap: bool = Field(False, description="Pass what it lights through the PBR Neutral curve.")

    # What `expanded` works out.
    features: frozenset[str] = Field(frozenset(material.FEATURES), exclude=True)
    radiance_atlas: pw.DataSource | None = Field(None, exclude=True)
    albedo_table: pw.DataSource | None = Field(None, exclude=True)
    environment_turn: pw.Vec2 = Field((1, 0), exclude=True)
    lamps: list[pw.Vec4] = Field([], max_length=3 * punctual.MOST, exclude=True)

    glsl = Path("pbr.glsl")

    @field_validator("directions")
    @classmethod
    def _point_somewhere(cls, directions: list[pw.Vec3]) -> list[pw.Vec3]:
        if not all(1e-12 <= math.hypot(*direction) <= 1e12 for direction in directions):
            raise ValueError("a direction can't be zero; its length must be from 1e-12 to 1e12")
        return directions

    @property
    def affects_coverage(self) -> bool:  # type: ignore[override]
        return "glass" in self.features

    def attributes(self) -> Mapping[str, pw.Attribute]:
        return material.attributes(self.features)

    def source(self) -> pw.Source:
        """What no mesh has is a constant, so that the compiler leaves its code out."""
        head = pw.Source("#define LAMPS\n" * bool(self.lights) + material.declarations(self.features))
        # Meshes are given tangents if the text so much as mentions them.
        bends = not self.features.isdisjoint(("normal_map", "clearcoat_normal_map"))
        return (head + pw.Source.read(_HERE / "normal_map.glsl") if bends else head) + super().source()

    def expanded(self, scope: pw.PassScope) -> Sequence[pw.Pass]:
        own = [mesh for mesh in scope.meshes if self.meshes is None or any(map(mesh.is_named, self.meshes))]
        lights, environment = [*self.lights, *punctual.carried_by(scope.meshes, self.mesh_lights)], self.environment
        angle, studio = np.radians(self.environment_rotation), self.environment == STUDIO
        cos, sin, intensity = float(np.cos(angle)), float(np.sin(angle)), self.environment_intensity
        if intensity is None:
            intensity = STUDIO_AS_FILL if studio and self.directions else 1.0

        if self.has_shadows and isinstance(environment, pw.Picture) and (split := split_main_light(environment)):
            environment, toward, lux = split
            color, strength = (lux / lux.max()).tolist(), min(intensity * float(lux.max()), 1e12)
            lights.append(
                pw.PunctualLight(
                    type="directional", direction=_turned(angle, *-toward), color=color, intensity=strength
                )
            )
        key: dict[str, Any] = {}
        if studio and not self.directions:
            key = {
                "directions": [_turned(angle, *KEY_DIRECTION)],
                "colors": [[intensity * channel for channel in KEY_COLOR]],
            }
        prepared = self.replace(
            features=material.features_of(own, faded=is_given_translucency(scope)),
            radiance_atlas=environments.atlas_of(environment),
            albedo_table=environments.albedo_table(),
            environment_intensity=intensity,
            environment_turn=(cos, sin),
            mesh_lights=0,
            **key,
            **punctual.as_parameters(punctual.strongest(lights)),
        )
        return Lighting.expanded(prepared, scope)

    def shadow_lights(self, scope: pw.PassScope) -> Sequence[ShadowLight]:
        strengths = [max(color[:3]) for color in self.colors] + [BRIGHTNESS] * MAX_LIGHTS
        lamps = (as_shadow_light(light, scope.focus[0]) for light in self.lights)
        return [*map(ShadowLight, self.directions, strengths), *lamps]

    def ground_lights(self) -> Sequence[tuple[pw.Vec3, str]]:
        if not self.ground:
            return ()
        suns = (light.direction for light in self.lights if light.type == "directional")
        fixed = [*self.directions, *((-x, -y, -z) for x, y, z in suns)]
        turning = [KEY_DIRECTION] if self.environment == STUDIO and not self.directions else []
        if isinstance(self.environment, pw.Picture) and (split := split_main_light(self.environment)):
            turning = [tuple(split[1].tolist())]
        track = self.animate.get("environment_rotation")
        keys = np.radians(track.values if track else [self.environment_rotation])
        angles = np.unique(keys.min() + np.linspace(0, min(np.ptp(keys), 2 * np.pi), 25))
        distant = fixed + [_turned(angle, *each) for each in turning for angle in angles]
        lamps = [light.position for light in self.lights if light.type != "directional"]
        return [(toward, "world") for toward in distant] + [(position, "position") for position in lamps]

    def caster(self, scope: pw.PassScope) -> Caster | None:
        return GlassCaster() if "glass" in self.features else super().caster(scope)

    def translated(self, offset: pw.Floats) -> Self:
        if not self.lights:
            return self
        moved = [light.replace(position=(light.position + offset).tolist()) for light in self.lights]
        return self.replace(**punctual.as_parameters(moved))

    def notes_on(self, meshes: Sequence[pw.Mesh]) -> Sequence[str]:
        count = sum(len(mesh.lights) for mesh in meshes)
        too_many = count > punctual.MOST == len(self.lights)
        return [f"of {count:,} lights, only the strongest {punctual.MOST} shine"] * too_many

    @classmethod
    def defaults_for(cls, meshes: Sequence[pw.Mesh], given: Mapping[str, Any]) -> Mapping[str, Any]:
        return {"mesh_lights": gain} if (gain := punctual.exposure_for(meshes)) < 1 else {}

    def reference(self, f: pw.Fragments) -> None:
        from .reference import shade

        shade(self, f)

    @pw.Law
    def white_surfaces_vanish_in_a_white_environment(self, trial: "pw.Trial") -> None:
        scene = trial.scene.replace(meshes=[material.whitened(mesh) for mesh in trial.scene.meshes])
        furnace = self.model_validate({"environment": "white"})
        trial.same(trial.draw(furnace, scene=scene).pixels, trial.draw(scene=scene).pixels)

    @pw.Law
    def leaves_unlit_meshes_alone(self, trial: "pw.Trial") -> None:
        scene = trial.scene.replace(meshes=[mesh.replace(lit=False) for mesh in trial.scene.meshes])
        alone = self.replace(shadows=False, ground=False)  # they still cast shadows, as on the ground
        trial.same(trial.draw(alone, scene=scene).pixels, trial.draw(scene=scene).pixels)
