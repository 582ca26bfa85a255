"""Fragments as surface references see them."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.caches import IdentityCache
from ..core.errors import PasswrightError, suggest
from ..core.types import Bools, Floats, Ints
from ..scene.camera import View
from ..scene.picture import Picture
from ..scene.stacks import TextureStack
from .attributes import Attribute, find_attribute
from .base import Pass, attributes_of
from .calling import blaming
from .fields import FIELDS
from .sampling import NO_VIEW, Image
from .stack_sampling import StackSampler

KEPT = -1

_DECLARED = IdentityCache()  # a pass's attributes, for all of a frame's batches: finding them looks at its GLSL files


class Fragments:
    """A batch of n fragments, with the fields of GLSL's `Fragment`, as (n,) or (n, k). Each is made when first read."""

    def __init__(self, count: int, field: Callable[[str | Attribute], NDArray[Any]], frame: Image) -> None:
        """`field` makes a new, writeable array for a field's name or an attribute. `frame` has the other inputs."""
        vars(self).update(_field=field, _frame=frame, discarded_by=np.full(count, KEPT, np.int16), _running=0)
        vars(self).update(_values={}, _pass=None, _offset=None)

    discarded_by: Ints  # (n,), the index of the first pass that discarded each, or KEPT
    _field: Callable[[str | Attribute], NDArray[Any]]
    _frame: Image
    _running: int
    _offset: Floats | None  # from the scene's world to the one that the running pass sees
    _pass: Pass
    _values: dict[Attribute | str, Floats]

    def __len__(self) -> int:
        return len(self.discarded_by)

    def __getattr__(self, name: str) -> NDArray[Any]:
        if name not in FIELDS:
            raise AttributeError(f"a fragment has no {name!r}; {suggest(name, FIELDS)}")
        return vars(self).setdefault(name, self._field(name))  # type: ignore[no-any-return]

    def __setattr__(self, name: str, value: ArrayLike) -> None:
        field = getattr(self, name)
        if value is not field:
            field[...] = value

    @property
    def time(self) -> float:
        """`pw_time`, in seconds."""
        return self._frame.time

    @property
    def frame(self) -> int:
        """`pw_frame`."""
        return self._frame.frame

    @property
    def frame_rate(self) -> float:
        """`pw_frame_rate`."""
        return self._frame.frame_rate

    @property
    def camera(self) -> View:
        """Its `view` and `projection` are `pw_view_matrix` and `pw_projection_matrix`."""
        return self._frame.view if self._offset is None else self._frame.view.translated(self._offset)

    def attribute(self, name: str) -> Floats:
        """An attribute that the pass declares, as a new array: (n,), or (n, components)."""
        declared = _DECLARED.get((self._pass, self._frame), None, lambda: attributes_of(self._pass))
        return self.values_of(find_attribute(declared, name)).copy(order="K")

    def values_of(self, attribute: Attribute | str) -> Floats:
        """For a backend: the array that all passes share. A name is of a value that is no field."""
        if attribute not in self._values:
            self._values[attribute] = self._field(attribute)
        return self._values[attribute]

    @overload
    def read(self, source: TextureStack) -> StackSampler: ...
    @overload
    def read(self, source: Picture | str) -> Image: ...
    def read(self, source: Picture | str | TextureStack) -> Image | StackSampler:
        """The image, 3D texture or cube map that a texture parameter stands for."""
        image = self._frame.read(source)
        if self._offset is not None and isinstance(image, Image) and image.view is not NO_VIEW:
            image = copy.copy(image)
            image.view = image.view.translated(self._offset)
        return image

    def discard(self, where: ArrayLike = True) -> None:
        """Remove the fragments where `where`, (n,) booleans, is true. They stay in the batch, unused."""
        mask = np.asarray(where)
        if mask.dtype != bool or mask.shape not in ((), (len(self),)):
            raise PasswrightError(f"discard takes {len(self)} booleans, not {mask.dtype} of shape {mask.shape}")
        # Arithmetic, since assigning through a mask branches on every fragment.
        discarded_by = self.discarded_by
        discarded_by += (mask & (discarded_by == KEPT)) * np.int16(self._running - KEPT)


class Recentring:
    """Takes the `world` of some fragments between a draw's origin and the scene's, as centring.glsl does."""

    def __init__(self, origin: Floats, centred: Sequence[bool], rounding: Floats | float = 0.0) -> None:
        """`centred` says which passes see the draw's. `rounding` is the checker's: −1..1, for each coordinate."""
        self.origin, self.centred = origin, centred
        self._error = np.abs(origin) * 2.0**-21  # eight roundings; the origin and the sum take one each
        self._shift = origin + rounding * self._error / 2
        self._saved: tuple[Floats, Floats, Floats] | None = None  # while they are in the scene's world

    def enter(self, f: Fragments, *, centred: bool) -> None:
        if centred and self._saved is not None:
            (world, f.world_error, in_scene), self._saved = self._saved, None
            f.world = np.where(f.world == in_scene, world, f.world - self._shift)
        elif not centred and self._saved is None:
            world, error = f.world.copy(), f.world_error.copy()
            f.world, f.world_error = world + self._shift, error + self._error
            self._saved = world, error, f.world.copy()


def shade(
    fragments: Fragments,
    surfaces: Sequence[Pass],
    applies: Bools,
    methods: Sequence[Callable[[Fragments], object]] = (),
    recentring: Recentring | None = None,
) -> None:
    """Run the references in turn, each on the meshes of its row of `applies`, (surfaces, meshes).

    What is left to the caller: clamp alpha to 0..1, and drop what was discarded or has alpha 0.
    `methods`, if given, stand in for the references.
    """
    meshes = None if applies.all() else fragments.mesh.copy()  # a copy, since a pass may write to `f.mesh`
    for index, surface in enumerate(surfaces):
        offset = None
        if recentring:
            recentring.enter(fragments, centred=recentring.centred[index])
            offset = -recentring.origin if recentring.centred[index] else None
        chosen = None if meshes is None or applies[index].all() else np.flatnonzero(applies[index].take(meshes))
        part = fragments if chosen is None or len(chosen) == len(fragments) else _part(fragments, chosen)
        if not len(part):
            continue
        vars(part).update(_running=index, _pass=surface, _offset=offset)
        with blaming(surface):
            if (methods[index] if methods else surface.reference)(part) is not None:  # type: ignore[attr-defined]
                raise PasswrightError("a surface reference changes `f` in place, and returns nothing")
        if part is not fragments:
            for name in vars(part).keys() & {*FIELDS, "discarded_by"}:
                for whole, changed in zip(*(np.atleast_2d(getattr(f, name).T) for f in (fragments, part)), strict=True):
                    whole[chosen] = changed
    if recentring:
        recentring.enter(fragments, centred=False)


def _take(values: NDArray[Any], chosen: Ints) -> NDArray[Any]:
    """Some rows, stored component by component."""
    return values.T.take(chosen, axis=-1).T


def _part(whole: Fragments, chosen: Ints) -> Fragments:
    def field(name: str | Attribute) -> NDArray[Any]:
        return _take(
            getattr(whole, name) if isinstance(name, str) and name in FIELDS else whole.values_of(name), chosen
        )

    part = Fragments(len(chosen), field, whole._frame)
    part.discarded_by[:] = whole.discarded_by[chosen]
    return part
