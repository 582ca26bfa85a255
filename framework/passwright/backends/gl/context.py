"""An OpenGL context that is safe to use from any thread, and beside other contexts."""

import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, Self

import moderngl

from ...core.errors import ContextLostError, PasswrightError
from . import binding, egl, internals, native
from .host import lent_state

LOST = "GL_CONTEXT_LOST"
_SOFTWARE = re.compile(r"llvmpipe|softpipe|swrast|swiftshader|software|basic render", re.IGNORECASE)

_opening = threading.RLock()  # drivers start up unsafely when two threads race to be first
_first_process: int | None = None


def is_software(gl: moderngl.Context) -> bool:
    return _SOFTWARE.search(gl.info["GL_RENDERER"]) is not None


def refuse_after_fork() -> None:
    """A driver's threads don't survive a fork, so the child would wait on them for ever."""
    if _first_process not in (None, os.getpid()):
        raise PasswrightError(
            "OpenGL can't be used in a process that was forked after it started; "
            "use multiprocessing's 'spawn' method, fork earlier, or take the 'cpu' device"
        )


class Context:
    """Every use of `gl` belongs inside `with context.current()`."""

    def __init__(self, given: moderngl.Context, name: str, *, owned: bool) -> None:
        global _first_process
        _first_process = _first_process or os.getpid()
        self.name, self.owned, self.closed = name, owned, False
        # A second handle on the same context: what we make through it is freed once dropped, whatever the
        # owner's own policy is, and at a moment when the context is current.
        self.gl = internals.alias(given, "context_gc")
        #: A third, under which nothing is freed by itself.
        self.unmanaged = internals.alias(given, None)
        self._given = given
        loader = internals.loader(given)
        # A window's context is its toolkit's to make current.
        windowed = not getattr(loader, "standalone", owned)
        self._binder = None if windowed else loader if owned else binding.second_handle(loader)
        self.lock = threading.RLock()
        self._entered = self._closed_lost = False
        self._egl_context: int | None = None
        self.host_depth: tuple[float, float] | None = None  # as `lent_state` gives it
        with self._bound():
            self._egl_context = egl.current() if binding.USES_EGL else None
            self.native = native.Native(loader.load_opengl_function)
            self.info: dict[str, Any] = self.gl.info
            self.has_clip_control = native.has_clip_control(self.gl)
            self._probe: moderngl.Framebuffer | None = self.gl.framebuffer(self.gl.renderbuffer((1, 1), 1))
        self.version: int = self.gl.version_code
        self.description = f"{self.info['GL_RENDERER']}, OpenGL {self.info['GL_VERSION']}"
        self.software = is_software(self.gl)
        self.is_softpipe = "softpipe" in self.info["GL_RENDERER"]  # whose faults need ways round them
        #: Whether a fragment shader fetches each number of a uniform again for every lane, as in Mesa 22's llvmpipe.
        self.gathers_uniforms = bool(re.search(r"llvmpipe.*Mesa (1\d|2[0-2])\.", self.description))
        self.max_side: int = min(self.info["GL_MAX_TEXTURE_SIZE"], *self.info["GL_MAX_VIEWPORT_DIMS"])

    @classmethod
    def create(cls, index: int) -> Self:
        """A headless context on one device."""
        refuse_after_fork()
        with _opening:
            given = binding.create(index)
            try:
                return cls(given, f"gl:{index}", owned=True)
            except BaseException:
                binding.release(given)
                raise

    @classmethod
    def borrow(cls, given: moderngl.Context) -> Self:
        """The caller's own context."""
        refuse_after_fork()
        if not isinstance(given, moderngl.Context) or internals.loader(given) is None:
            raise PasswrightError(f"context must be a live moderngl.Context, not {given!r}")
        return cls(given, "gl", owned=False)

    @property
    def usable(self) -> bool:
        """Whether neither we nor its owner released it, and this is the process that it lives in."""
        return not self.closed and internals.loader(self._given) is not None and _first_process == os.getpid()

    @contextmanager
    def current(self) -> Iterator[None]:
        """Hold the context for this thread. Errors, which OpenGL keeps to itself, are raised on the way out."""
        refuse_after_fork()
        with self.lock:
            if self._entered:
                yield
                return
            if self._closed_lost:
                raise self._loss()
            if not self.usable:
                raise PasswrightError("this renderer is closed" if self.closed else "its context has been released")
            with self._bound():
                if not self.native.get_string(native.VERSION):
                    if self.owned or self.gl.error == LOST:
                        raise self._loss()
                    raise PasswrightError("the OpenGL context is not current on this thread, and can't be made so")
                with (
                    self._restoring_framebuffer() if self.owned else lent_state(self.gl, self.native) as self.host_depth
                ):
                    self._entered = True
                    try:
                        yield
                        self.check()
                    except Exception as error:
                        self.require_alive()  # a lost context also fails to compile, allocate or map
                        if not isinstance(error, moderngl.Error):
                            raise
                        self.check()
                        raise PasswrightError(f"OpenGL failed on {self.description}: {error}") from error
                    finally:
                        self._entered = False
                self.gl.gc()
                self.gl.clear_errors()

    def check(self) -> None:
        """Raise any error since the last check."""
        if (error := self.gl.error) == LOST:
            raise self._loss()
        if error != "GL_NO_ERROR":
            self.gl.clear_errors()
            problem = "ran out of memory" if error == "GL_OUT_OF_MEMORY" else f"reported {error}"
            raise PasswrightError(f"OpenGL {problem} on {self.description}")

    def require_alive(self) -> None:
        """Wait for the GPU to answer. After a reset, a context may ignore every call and report no error."""
        if self._probe is not None:
            pixel = bytearray(4)
            self._probe.read_into(pixel, components=4)
            if not pixel[3]:  # a target that has no alpha reads as opaque, whatever it holds
                raise self._loss() from None

    def close(self, before: Callable[[], object] = lambda: None) -> None:
        """Run `before` while the context still works, free what was dropped, and end it."""
        if _first_process != os.getpid():
            return
        with self.lock:
            if not self.usable:
                return
            try:
                with self.current():
                    before()
                    self._probe = None
            except ContextLostError:
                self._closed_lost = True  # frames that it took with it say so when they are read
            finally:
                self.closed = True
                if self.owned:
                    binding.release(self._given)

    def _loss(self) -> ContextLostError:
        return ContextLostError(f"{self.description} doesn't answer: its context was lost, as when a GPU is reset")

    def _bound(self) -> AbstractContextManager[None]:
        """Objects never check which context is current."""
        if self._binder is None or (self._egl_context is not None and egl.current() == self._egl_context):
            return nullcontext()
        return binding.entered(self._binder)

    @contextmanager
    def _restoring_framebuffer(self) -> Iterator[None]:
        """moderngl binds its last framebuffer again after many calls, so that must not be one that we free."""
        idle = internals.inner(self.gl).fbo
        try:
            yield
        finally:
            idle.use()
            self.gl.fbo = None
