"""Open the viewer's window, or say what this machine lacks for one."""

import re
import warnings
from typing import Any

import pyglet

from fogwalk_format.geometry import Size

from .. import FogwalkError

GL_PACKAGES = "libgl1 libegl1 libegl-mesa0 libgl1-mesa-dri libxrender1 libfontconfig1 fonts-dejavu-core"


def open_window(size: Size, *, headless: bool) -> Any:
    """Set pyglet's options, which must come before any import of its GL, and open a window."""
    pyglet.options.headless = headless
    pyglet.options.shadow_window = False
    pyglet.options.debug_gl = False
    pyglet.options.dpi_scaling = "stretch"
    try:
        with warnings.catch_warnings(action="ignore"):
            window = create_window(size)
        pyglet.font.load()  # Font libraries are otherwise missed only at the first label.
    except Exception as error:  # A missing library raises anything from ImportError to AttributeError.
        raise FogwalkError(_advice(error)) from error
    return window


def create_window(size: Size, **options: Any) -> Any:
    template: Any = pyglet.gl.Config
    wanted = template(red_size=8, green_size=8, blue_size=8, double_buffer=True, major_version=3, minor_version=3)
    configs = pyglet.display.get_display().get_default_screen().get_matching_configs(wanted)
    # Sizes are only minimums. Left to choose, EGL takes 16 bits a pixel, which bands, or 30, which is slow.
    config = min(configs, key=lambda each: (each.red_size, each.samples or 0, each.depth_size, -each.alpha_size))
    return pyglet.window.Window(*size, "Fogwalk", resizable=True, config=config, **options)


def _advice(error: Exception) -> str:
    if type(error).__name__ == "NoSuchDisplayException":
        return "there is no display. To play without one, run: fogwalk play --headless --screenshot view.png"
    cause = re.sub(r"\s+", " ", str(error)).rstrip(".") or type(error).__name__
    return (
        f"cannot start OpenGL 3.3 ({cause}). Update the graphics driver or, "
        f"on Debian or Ubuntu, run: sudo apt-get install {GL_PACKAGES}"
    )
