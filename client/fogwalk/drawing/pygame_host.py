"""A pygame window, as a place to draw."""

import ctypes
import logging
import sys
from typing import Any

import pygame

from fogwalk_format.errors import FogwalkError, InvalidValue
from fogwalk_format.geometry import Size

from .opengl import gl

SET_MODE = "pygame.display.set_mode(size, pygame.OPENGL | pygame.DOUBLEBUF)"
ASK_FOR_CORE = """
    pygame.display.gl_set_attribute(pygame.GL_CONTEXT_MAJOR_VERSION, 3)
    pygame.display.gl_set_attribute(pygame.GL_CONTEXT_MINOR_VERSION, 3)
    pygame.display.gl_set_attribute(pygame.GL_CONTEXT_PROFILE_MASK, pygame.GL_CONTEXT_PROFILE_CORE)"""

# pygame does not tell a window's size in pixels, and an OPENGL display's Surface keeps its first size. Its SDL knows.
sdl = ctypes.CDLL("SDL2.dll" if sys.platform == "win32" else pygame.display.__file__)
sdl.SDL_GL_GetCurrentWindow.restype = sdl.SDL_GL_GetCurrentContext.restype = ctypes.c_void_p
sdl.SDL_GetRenderer.restype = ctypes.c_void_p


class PygameHost:
    y_down = True

    def __init__(self, window: object) -> None:
        if not hasattr(pygame, "IS_CE"):
            raise FogwalkError("Fogwalk needs pygame-ce: pip uninstall pygame, and then pip install pygame-ce")
        self._context = sdl.SDL_GL_GetCurrentContext()
        # A plain window may claim OPENGL too, where SDL's own renderer uses it.
        if not (_is_opengl(window) and self._context) or sdl.SDL_GetRenderer(_window()):
            raise InvalidValue(f"{window!r} is not an OpenGL window. In pygame, make one with {SET_MODE}")
        # pyglet's bindings refuse every call until they are told of some context.
        gl.current_context = gl.current_context or gl.base.Context(None)  # type: ignore[arg-type]
        _check_version()
        gl.glGetIntegerv(gl.GL_DOUBLEBUFFER, is_double_buffered := gl.GLint())
        if not is_double_buffered:
            logging.getLogger("fogwalk").warning("without pygame.DOUBLEBUF, the map will flicker through the fog")

    def sizes(self) -> tuple[Size, Size]:
        if not self.has_context():
            raise InvalidValue("the pygame window of this MapView has been closed")
        pixels = _size(sdl.SDL_GL_GetDrawableSize)
        gl.glViewport(0, 0, *pixels)  # pygame follows only some changes of size, and in window units.
        return _size(sdl.SDL_GetWindowSize), pixels

    def has_context(self) -> bool:
        return bool(sdl.SDL_GL_GetCurrentContext() == self._context)


def _is_opengl(window: object) -> bool:
    if isinstance(window, pygame.Surface):
        return bool(window.get_flags() & pygame.OPENGL)
    return isinstance(window, pygame.Window) and window.opengl


def _check_version() -> None:
    version = ctypes.string_at(gl.glGetString(gl.GL_VERSION)).decode("latin-1")
    if version < "3.3":
        raise FogwalkError(
            f"Fogwalk needs OpenGL 3.3, and pygame's window has {version}. macOS and some drivers give it only "
            f"to a game that asks, between pygame.init and set_mode:{ASK_FOR_CORE}"
        )


def _window() -> ctypes.c_void_p:
    return ctypes.c_void_p(sdl.SDL_GL_GetCurrentWindow())


def _size(get: Any) -> Size:
    width, height = ctypes.c_int(), ctypes.c_int()
    get(_window(), ctypes.byref(width), ctypes.byref(height))
    return width.value, height.value
