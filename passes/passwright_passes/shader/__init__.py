"""A shader file as a pass, with no Python. `classes` makes a class for each file, and `binding` feeds its samplers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

import passwright as pw

from .classes import FileKeys

_FOLDER = Path(__file__).with_name("samples")
SAMPLE: dict[str, Any] = {"file": _FOLDER / "tint.glsl", "reference_file": _FOLDER / "tint_reference.glsl"}


class ShaderPass(FileKeys, pw.ImagePass):
    """Run a shader file: our `apply`, Shadertoy, a plain `main`, a gl-transition, ISF, or a plugin's convention.

    The file decides what kind of pass it is. `passwright passes FILE` lists its uniforms.
    """

    name = "shader"
    wiring = pw.ImagePass.wiring | {"meshes", "draws", "camera", "size"}

    uniforms: dict[str, Any] = Field({}, description="Values and pictures for the file's uniforms, by name.")
    meshes: list[str] | str | None = Field(None, description="For a vertex, surface or draw pass: only these meshes.")
    draws: list[str] | str | None = Field(None, description="For a vertex or surface pass: only these draws.")
    camera: str | None = Field(None, description="For a draw pass: one of `[cameras]`.")
    size: tuple[int, int] | None = Field(None, description="For a draw pass: its own width and height.")

    @classmethod
    def strategies(cls) -> Mapping[str, Any]:
        """A sample file and its reference, by which `verify` tests the GLSL that goes round every shader."""
        from hypothesis import strategies as st

        from passwright.strategies import images

        def example(picture: Any, keep_alpha: bool) -> pw.Pipeline:
            return pw.Pipeline([pw.make_pass(cls.name, **SAMPLE, keep_alpha=keep_alpha)], input=picture)

        return {"examples": st.builds(example, images(), st.booleans())}
