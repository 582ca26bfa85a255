"""Freeing memory between the stages of a large frame's check, each of which takes hundreds of megabytes."""

import gc
import math
from functools import cache

from ...core.heap import trim_heap
from ...scene.material import MaterialTexture
from ...scene.mesh import Mesh
from ...scene.picture import Picture
from ...scene.scene import Scene
from ..example import Example
from .configurations import DENSE

HEAVY = 2**22  # samples and texels, each of which takes 16 bytes in several places
MAY_BE_DEEP = 2**12  # primitives, from which the fragments of a frame of half that size may take as much
REDUCED_SIDE = 256  # of a heavy example's textures, in the small frames that try its other methods and its laws


def is_heavy(example: Example) -> bool:
    """Whether freeing the copies that devices keep of its samples, textures and meshes is worth making them again."""
    pictures = {id(picture): picture for mesh in example.scene.meshes for picture in _pictures(mesh) if picture}
    texels = sum(math.prod(picture.size) for picture in pictures.values())
    samples = math.prod(example.pipeline.frame_size) * example.pipeline.samples
    primitives = sum(example.primitives.values())
    deep = samples > HEAVY // 2 and primitives > MAY_BE_DEEP
    return samples + texels > HEAVY or primitives > DENSE or deep


def with_small_textures(scene: Scene) -> Scene:
    """With every so many texels of each large texture, which so keeps its type, and the colour under its alpha."""
    originals = {id(picture): picture for mesh in scene.meshes for picture in _pictures(mesh) if picture}

    @cache
    def small(key: int) -> Picture:
        picture = originals[key]
        step = -(-max(picture.size) // REDUCED_SIDE)
        return picture if step == 1 else Picture(picture.samples[::step, ::step], data=picture.is_data)

    def changed(mesh: Mesh) -> Mesh:
        if not any(picture and max(picture.size) > REDUCED_SIDE for picture in _pictures(mesh)):
            return mesh
        maps = {name: value for name, value in mesh.material.items() if isinstance(value, MaterialTexture)}
        maps = {name: value.replace(picture=small(id(value.picture))) for name, value in maps.items()}
        own = {name: small(id(each)) for name in ("texture", "emission_texture") if (each := getattr(mesh, name))}
        return mesh.replace(material=mesh.material | maps, **own)

    return scene.replace(meshes=list(map(changed, scene.meshes)))


def _pictures(mesh: Mesh) -> list[Picture | None]:
    maps = (value.picture for value in mesh.material.values() if isinstance(value, MaterialTexture))
    return [mesh.texture, mesh.emission_texture, *maps]


def free_garbage() -> None:
    gc.collect()
    trim_heap()
