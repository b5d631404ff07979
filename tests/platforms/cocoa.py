"""Run a Python program as pyglet would on macOS, and end it in some way once it has drawn a sharp frame.

Usage: python -m tests.platforms.cocoa quit|SIGINT|SIGTERM PROGRAM ARGUMENTS
"""

import os
import runpy
import signal
import sys
from types import SimpleNamespace

import pyglet

classes, observers = {}, []


def subclass(base, name):
    made = classes[name] = type(name, (), {"alloc": classmethod(lambda cls: cls()), "init": lambda self: self})
    return SimpleNamespace(method=lambda types: lambda code: setattr(made, code.__name__.replace("_", ":"), code))


def observe(observer, selector, name, sender):
    assert (name, sender) == ("NSApplicationWillTerminateNotification", None)
    observers.append(getattr(observer, selector))


def terminate(*_):
    """What -[NSApplication terminate:] does."""
    for observer in observers:
        observer(None)
    os._exit(0)


def main():
    _, ending, *sys.argv = sys.argv
    centre = SimpleNamespace(addObserver_selector_name_object_=observe)
    classes["NSNotificationCenter"] = SimpleNamespace(defaultCenter=lambda: centre)
    cocoapy = SimpleNamespace(ObjCSubclass=subclass, ObjCClass=classes.get, CFSTR=str, get_selector=str)
    sys.modules["pyglet.libs.darwin.cocoapy"] = cocoapy

    pyglet.options.shadow_window = False
    from fogwalk import MapView
    from fogwalk.drawing import macos
    from fogwalk.saves import saves

    macos.IS_MACOS = True
    saves.SAVE_SECONDS = 1000
    make_window, run, update = pyglet.window.BaseWindow.__init__, pyglet.app.run, MapView.update

    def making_window(*arguments, **options):
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, terminate)
        make_window(*arguments, **options)

    def running(interval=1 / 60):
        assert interval, "an M1 would poll every 0.1 ms"
        run(interval)

    def end(dt):
        try:
            terminate() if ending == "quit" else signal.raise_signal(signal.Signals[ending])
        except BaseException:  # On an M1 this is a call from Cocoa, and ctypes lets no exception out of it.
            os._exit(3)

    def updating(view, dt):
        update(view, dt)
        if view.is_sharp:
            MapView.update = update
            pyglet.clock.schedule_once(end, 0)

    pyglet.window.BaseWindow.__init__, pyglet.app.run, MapView.update = making_window, running, updating
    start = runpy.run_path if sys.argv[0].endswith(".py") else runpy.run_module
    start(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main()
