"""Maps change, are published anew and fail while files are on their way. The loader runs in virtual time."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest

from fogwalk import NotFound, Rect, Streamer, Streaming
from fogwalk.streaming.disk import DiskCache
from fogwalk.streaming.feed import Feed
from fogwalk.streaming.loader import Loader
from fogwalk.streaming.messages import Interest
from fogwalk.testing import make_map
from fogwalk.testing.walks import VirtualHost
from fogwalk_server.netsim.network import Network
from fogwalk_server.netsim.virtual import run_virtually

VIEW = Rect(0, 0, 1280, 720)
AT_PORTAL = Interest(VIEW.centre, VIEW.centre, VIEW)
PORTAL = 'portal = [{ area = [700, 400, 50, 50], to = "there", arrive = [640, 360] }]'


class Player(Feed):
    def __init__(self, res, **settings):
        super().__init__()
        self.log = []
        host = VirtualHost(res, Network("slow-4g", (), 0, self.log))
        self.loader = Loader(host, Streaming(**{"cache_dir": None} | settings), self.receive, seed=0)

    def visit(self, map_id):
        self.loader.open(self.open(map_id), map_id, AT_PORTAL)

    @property
    def is_sharp(self):
        return self.files.is_playable and not self.files.lacking(VIEW, 1)

    async def requests_within(self, seconds):
        before = len(self.log)
        await asyncio.sleep(seconds)
        return len(self.log) - before


@asynccontextmanager
async def playing(res, map_id, **settings):
    player = Player(res, **settings)
    player.visit(map_id)
    yield player
    await player.loader.close()


def test_the_map_beyond_a_portal_is_followed_when_it_is_published_anew(tmp_path):
    make_map(tmp_path, "here", toml=PORTAL)
    painting = make_map(tmp_path, "there")

    async def play():
        async with playing(tmp_path, "here") as player:
            while not any(each.path.startswith("/map/there/0/") for each in player.log):
                await asyncio.sleep(0.01)
            make_map(tmp_path, "there", painting=255 - painting)
            await asyncio.sleep(20)
            assert await player.requests_within(20) == 0
            player.visit("there")
            assert player.is_sharp

    run_virtually(play())


def test_a_cached_file_that_cannot_be_decoded_is_not_tried_without_pause(tmp_path, monkeypatch):
    make_map(tmp_path)
    manifest = tmp_path / "map/test/map.json"
    reads, get = [], DiskCache.get

    def counted(disk, key):
        reads.append(key)
        assert len(reads) < 200  # Or virtual time would never pass.
        return get(disk, key)

    async def play():
        async with playing(tmp_path, "test", cache_dir=tmp_path / "cache") as player:
            await asyncio.sleep(10)
        return player.take_troubles()

    assert not run_virtually(play())
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"size": [1490, 900]}))
    monkeypatch.setattr(DiskCache, "get", counted)
    assert run_virtually(play())
    assert len(reads) < 100


def test_a_file_that_a_new_version_has_dropped_is_no_trouble(tmp_path):
    make_map(tmp_path, size=(6000, 900))
    far = VIEW.centred_on((5000, 400))

    async def play():
        async with playing(tmp_path, "test") as player:
            await asyncio.sleep(10)
            make_map(tmp_path, size=(3000, 900))
            player.loader.look(Interest(far.centre, far.centre, far))
            while player.files.manifest.size != (3000, 900):
                await asyncio.sleep(0.01)
                assert not player.take_troubles()
            assert any(each.status == 404 for each in player.log)

    run_virtually(play())


def test_a_read_of_a_lost_chunk_ends_soon_however_often_it_is_repeated(tmp_path):
    make_map(tmp_path)
    chunk = tmp_path / "map/test/0/0.jpg"
    aside = chunk.rename(tmp_path / "aside")

    async def read():
        async with Streamer(tmp_path) as streamer, asyncio.timeout(25):
            await streamer.open()
            for _ in range(5):
                with pytest.raises(NotFound):
                    await streamer.read((0, 0, 100, 100))
            aside.rename(chunk)
            return await streamer.read((0, 0, 100, 100))

    assert run_virtually(read()).any()
