import sys

import pyglet
import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support import lacking  # noqa: E402

pyglet.options.headless = sys.platform == "linux"
pyglet.options.shadow_window = False


@pytest.fixture(autouse=True)
def private_folders(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's own cache and saves."""
    home = tmp_path_factory.mktemp("home")
    for kind in ("CACHE", "DATA"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))


@pytest.fixture(scope="session")
def new_window():
    """Gives a window of any size, as the current GL context."""
    from fogwalk.viewer.window import create_window

    windows = {}

    def window_of(size):
        if size not in windows:
            windows[size] = create_window(size, visible=False)
        windows[size].switch_to()
        return windows[size]

    try:
        window_of((640, 360))
    except Exception as error:
        lacking(f"OpenGL 3.3 ({error!r})")
    yield window_of
    for window in windows.values():
        window.close()
