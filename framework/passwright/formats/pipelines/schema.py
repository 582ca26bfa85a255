"""The JSON Schema of pipeline files, made from the same declarations that validate them."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from ...core import limits
from ...core.value import Value
from ...graph.pipeline import Pipeline
from ...pass_api.plugins.registry import Registry
from ...scene.arrays import NAMED, VERTEX_ARRAYS
from ...scene.camera import Camera
from ...scene.mesh import Mesh
from ...scene.primitives import EVERY_POINT
from ...scene.shapes import SHAPES
from .document import VERSION
from .meshes import SOURCES

Schema = dict[str, Any]

_TEXT = {"type": "string"}
_PATHS = {"anyOf": [_TEXT, {"type": "array", "items": _TEXT}]}


class _ForToml(GenerateJsonSchema):
    """Draft 7, which TOML editors read, and no null, which TOML lacks."""

    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> Schema:
        return {}

    def nullable_schema(self, schema: Any) -> Schema:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> Schema:
        found = super().default_schema(schema)
        return {key: value for key, value in found.items() if key != "default" or value is not None}

    def tuple_schema(self, schema: Any) -> Schema:
        found = super().tuple_schema(schema)
        if "prefixItems" in found:
            found["items"] = found.pop("prefixItems")
        return found

    def field_is_present(self, field: Any) -> bool:
        return not field.get("serialization_exclude")

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema(registry: Registry) -> Schema:
    models: tuple[type[Value], ...] = (Pipeline, Camera, Mesh, *registry.values())
    references, found = models_json_schema(
        [(model, "validation") for model in models], ref_template="#/definitions/{model}", schema_generator=_ForToml
    )
    definitions: dict[str, Schema] = found["$defs"]
    pipeline, camera, mesh, *passes = (
        definitions.pop(references[model, "validation"]["$ref"].rpartition("/")[2]) for model in models
    )
    camera["properties"]["use"] = {"type": ["string", "integer"], "description": "A model's camera, by name or index."}
    del pipeline["properties"]["passes"]
    properties = pipeline["properties"] | {
        "version": {"const": VERSION, "description": "The version of the file format."},
        "include": _PATHS | {"description": "Files whose keys, meshes and passes come first."},
        "camera": camera,
        "cameras": {"type": "object", "additionalProperties": camera, "description": "More, for draws to name."},
        "mesh": {"type": "array", "items": _mesh(mesh)},
        "pass": {
            "type": "array",
            "items": _pass(dict(zip(registry, passes, strict=True)), registry),
            "maxItems": limits.PASSES,
        },
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Passwright pipeline",
        "type": "object",
        "properties": properties,
        "additionalProperties": False,
        "definitions": definitions,
    }


def _mesh(mesh: Schema) -> Schema:
    def rows(least: int, most: int, description: str) -> Schema:
        row = {"type": "array", "items": {"type": "number"}, "minItems": least, "maxItems": most}
        return {"type": "array", "items": row, "description": description}

    indices = {"type": "array", "items": {"type": "number"}}
    number = {"type": ["number", "boolean"]}
    row = {"type": "array", "items": number, "minItems": 1, "maxItems": 4}
    values = {"anyOf": [_TEXT | {"description": "An .npy file."}, {"type": "array", "items": {"anyOf": [number, row]}}]}
    del mesh["properties"]["geometry"], mesh["required"]
    mesh["description"] = "Triangles, lines and points to draw."
    mesh["oneOf"] = [{"required": [source]} for source in SOURCES]
    mesh["properties"] |= {
        "file": _TEXT | {"description": "A model."},
        "materials": {"type": "boolean", "default": True, "description": "Keep the model's colours and textures."},
        "smooth": number | {"description": "Smooth but for creases over 40°, or over this many degrees. False: flat."},
        "allow": _PATHS | {"description": "Folders, beside its own, from which the model may read."},
        "shape": {"enum": list(SHAPES), "description": "A built-in shape."},
        "subdivisions": {"type": "integer", "maximum": limits.SUBDIVISIONS, "description": "Of a curved surface."},
        "arrays": _TEXT | {"description": "An .npz file with positions and the other arrays."},
        "positions": rows(3, 3, "A point for each vertex."),
        "triangles": rows(3, 3, "Indices, counter-clockwise from the front."),
        "lines": rows(2, 2, "Segments, as pairs of indices."),
        "polylines": {"type": "array", "items": indices, "description": "Runs of indices, of any lengths."},
        "points": {"anyOf": [indices, {"const": EVERY_POINT}], "description": 'Indices, or "all".'},
        **{key: rows(min(kind.widths), max(kind.widths), kind.description) for key, kind in VERTEX_ARRAYS.items()},
        **{
            key: {"type": "object", "additionalProperties": values, "description": f"Named values for each {rate}."}
            for key, rate in NAMED.items()
        },
    }
    return mesh


def _pass(passes: dict[str, Schema], registry: Registry) -> Schema:
    cases = [{"if": {"required": ["include"]}, "then": {"maxProperties": 1}, "else": {"required": ["use"]}}]
    for name, schema in passes.items():
        schema["properties"]["use"] = {"const": name, "description": schema.get("description", "")}
        if table := registry[name].parameter_table:  # its entries' tracks, which nest as its structs do
            schema["properties"]["animate"]["properties"] = {table: {"type": "object"}}
        # A track stands in for a required key.
        required = schema.pop("required", [])
        if required:
            schema["anyOf"] = [{"required": required}, {"required": ["animate"]}]
        cases.append({"if": {"properties": {"use": {"const": name}}, "required": ["use"]}, "then": schema})
    properties = {
        "use": {"enum": list(passes), "description": "The name of the pass."},
        "include": _PATHS | {"description": "A file whose passes run here."},
    }
    return {"type": "object", "properties": properties, "allOf": cases}
