from contextlib import ExitStack

import pytest

from fogwalk import MapClient, Streaming
from tests.saves.playing import DOORS
from tests.support import wait_until


class Client(MapClient):
    """It keeps its errors, and no time passes for it unless a test says so."""

    def __init__(self, *arguments, **options):
        self.errors = []
        super().__init__(*arguments, **options)

    def on_error(self, error, vital):
        self.errors.append(str(error))

    def until(self, condition, dt=0):
        wait_until(lambda: self.update(dt) or condition())
        return self

    def entered(self):
        return self.until(lambda: self.world)

    def visit(self, map_id):
        self.open(map_id)
        return self.entered()

    def open_doors(self):
        return [not self.world.is_closed(door) for door in self.manifest.doors]


@pytest.fixture
def save_dir(tmp_path):
    return tmp_path / "saves"


@pytest.fixture
def start(tile_server, save_dir):
    """Starts a client, which has no sight of its own unless it is given some."""
    with ExitStack() as stack:

        def started(map_id="test", home="home", **options):
            options = {"sight": 0, "save_dir": save_dir, "size": (64, 64)} | options
            streaming = Streaming(home=home, cache_dir=None, radius=0)
            return stack.enter_context(Client(tile_server.url, map_id, streaming=streaming, **options))

        yield started


@pytest.fixture
def publish(tile_server):
    def published(map_id="test", size=(600, 400), *, cell=10, doors=DOORS, **options):
        tile_server.add_map(map_id, size, toml=f"cell = {cell}\nspawn = [50, 120]\n{doors}", **options)

    published()
    published("cave")
    return published
