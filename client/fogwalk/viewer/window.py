"""Open the viewer's window, or say what this machine lacks for one."""

import re
import signal
import sys
import warnings
from typing import Any

import pyglet

from fogwalk_format.geometry import Size

from .. import FogwalkError

GL_PACKAGES = "libgl1 libegl1 libegl-mesa0 libgl1-mesa-dri libxrender1 libfontconfig1 fonts-dejavu-core"
REMEDIES = {
    "linux": f"Update the graphics driver or, on Debian or Ubuntu, run: sudo apt-get install {GL_PACKAGES}",
    "win32": "Install the graphics driver from Intel, AMD or NVIDIA. Windows's own has only OpenGL 1.1, "
    "and it is often all that a virtual machine or Remote Desktop has",
    "darwin": "macOS gives it only to a user who is logged in at the screen, and not in every virtual machine",
}
HAS_EGL = sys.platform == "linux"


def open_window(size: Size, *, headless: bool) -> Any:
    """Set pyglet's options, which must come before any import of its GL, and open a window."""
    pyglet.options.headless = headless and HAS_EGL
    pyglet.options.shadow_window = False
    pyglet.options.debug_gl = False
    pyglet.options.dpi_scaling = "real" if headless else "stretch"
    handlers = {stop: signal.getsignal(stop) for stop in (signal.SIGINT, signal.SIGTERM)}
    try:
        with warnings.catch_warnings(action="ignore"):
            window = create_window(size, visible=not headless)
        pyglet.font.load()  # Font libraries are otherwise missed only at the first label.
    except Exception as error:  # A missing library raises anything from ImportError to AttributeError.
        raise FogwalkError(advice(error, sys.platform)) from error
    for stop, handler in handlers.items():  # On macOS, pyglet has put in its own, which end the program on the spot.
        signal.signal(stop, handler)
    return window


def create_window(size: Size, *, visible: bool) -> Any:
    template: Any = pyglet.gl.Config
    wanted = template(red_size=8, green_size=8, blue_size=8, double_buffer=True, major_version=3, minor_version=3)
    configs = pyglet.display.get_display().get_default_screen().get_matching_configs(wanted)
    if not configs:
        raise FogwalkError("the graphics driver offers no format for it")
    # Sizes are only minimums. Left to choose, EGL takes 16 bits a pixel, which bands, or 30, which is slow.
    config = min(configs, key=lambda each: (each.red_size, each.samples or 0, each.depth_size, -each.alpha_size))
    window = pyglet.window.Window(*size, "Fogwalk", resizable=True, config=config, visible=visible)
    if not (visible or pyglet.options.headless):
        _draw_off_screen(window)
    return window


def advice(error: Exception, platform: str) -> str:
    if type(error).__name__ == "NoSuchDisplayException":
        return "there is no display. To play without one, run: fogwalk play --headless --screenshot view.png"
    cause = re.sub(r"\s+", " ", str(error)).rstrip(".") or type(error).__name__
    return f"cannot start OpenGL 3.3 ({cause}). {REMEDIES.get(platform, 'Update the graphics driver')}"


def _draw_off_screen(window: Any) -> None:
    """A driver may discard what is drawn in a hidden window."""
    image: Any = pyglet.image
    texture, framebuffer = image.Texture.create(*window.get_framebuffer_size()), image.Framebuffer()
    framebuffer.attach_texture(texture)
    framebuffer.bind()
    window.off_screen = texture, framebuffer  # pyglet deletes them when they are dropped.
