import gc
import signal
import sys

import pyglet
import pytest
from platformdirs import user_cache_path, user_data_path

pytest.register_assert_rewrite("tests.support")

from tests.support import PATIENCE, lacking  # noqa: E402

pyglet.options.headless = sys.platform == "linux"
pyglet.options.shadow_window = False

# Under nohup, or in the background of a script, these are ignored, and would be by the programs that tests signal.
signal.signal(signal.SIGINT, signal.default_int_handler)
if sys.platform != "win32":
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


def move_home(monkeypatch, home):
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))  # Linux and macOS
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "data"))
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(home / "data"))
    assert user_cache_path().is_relative_to(home) and user_data_path().is_relative_to(home)


@pytest.fixture(autouse=True, scope="session")
def private_folders_for_wider_fixtures(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        move_home(monkeypatch, tmp_path_factory.mktemp("home"))
        yield


@pytest.fixture(autouse=True)
def private_folders(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's own cache and saves, or another test's."""
    move_home(monkeypatch, tmp_path_factory.mktemp("home"))


@pytest.fixture(autouse=True)
def no_slow_disk(monkeypatch):
    """A busy machine is not taken for a disk that hangs."""
    for limit in ("saves.READ_SECONDS", "saves.WAIT_SECONDS", "folder.LOCK_SECONDS"):
        monkeypatch.setattr(f"fogwalk.saves.{limit}", PATIENCE)


@pytest.fixture
def no_stalls(monkeypatch):
    """A busy machine is not taken for a host that hangs, so no request is given up and made again."""
    monkeypatch.setattr("fogwalk.streaming.scheduler.STALL_SECONDS", PATIENCE)


@pytest.fixture
def no_gc():
    """Only counting references frees anything, so whatever is in a cycle stays."""
    gc.disable()
    yield
    gc.enable()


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
