"""Where a pyglet game on macOS differs: in its window's units, and in how it ends."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from importlib import import_module

import pyglet

IS_MACOS = sys.platform == "darwin"

_at_quit: list[Callable[[], object]] = []


def units_per_point(window: object) -> float:
    """It is not 1 where pyglet enlarges a window for a dense screen, yet counts in its pixels.

    That is the default on macOS, and an option elsewhere.
    """
    scaling = str(pyglet.options.dpi_scaling)
    is_enlarged = scaling == "scaled" or (scaling == "platform" and IS_MACOS)
    return getattr(window, "scale", 1) if is_enlarged else 1


def at_quit(action: Callable[[], object]) -> ExitStack:
    """Have an action run if Cocoa ends the program before the result is closed. The latest runs first.

    Under pyglet, Cmd-Q, Ctrl-C and SIGTERM all do that, and neither `finally` nor `atexit` follows.
    """
    if IS_MACOS:
        _observer()
    _at_quit.append(action)
    registration = ExitStack()
    registration.callback(_at_quit.remove, action)
    return registration


@cache
def _observer() -> tuple[object, object]:
    """The cache keeps it and its class alive, which Cocoa does not."""
    cocoa = import_module("pyglet.libs.darwin.cocoapy")

    def quitting_(self: object, notification: object) -> None:
        with ExitStack() as actions:  # One that fails must not stop the rest.
            for action in _at_quit:
                actions.callback(action)

    subclass = cocoa.ObjCSubclass("NSObject", "FogwalkObserver")
    subclass.method("v@")(quitting_)
    observer = cocoa.ObjCClass("FogwalkObserver").alloc().init()
    name = cocoa.CFSTR("NSApplicationWillTerminateNotification")
    centre = cocoa.ObjCClass("NSNotificationCenter").defaultCenter()
    centre.addObserver_selector_name_object_(observer, cocoa.get_selector("quitting:"), name, None)
    return observer, subclass
