import pytest

import passwright as pw
from models.samples import Gltf


@pytest.fixture
def write(tmp_path):
    """Put a file in the model's folder."""

    def write(name, content):
        path = tmp_path / "model" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = content.as_glb() if isinstance(content, Gltf) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def load(write):
    """Write a model, and read its meshes."""
    return lambda name, content, **options: pw.read_model(write(name, content), **options).meshes


@pytest.fixture
def gltf():
    return Gltf()
