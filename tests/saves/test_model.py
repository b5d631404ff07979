"""Random play, map changes, republishes, second clients, failed writes and restarts, against a plain model.

The model is a log of what was done, replayed cell by cell. Each client has the part that it has yet to write.
"""

import errno
import random
import shutil
from itertools import product

import numpy as np
import pytest

from fogwalk import FogwalkError, Look
from fogwalk.saves.folder import Folder
from fogwalk.testing import make_map

MAPS, TEAMS, KINDS = ("vale", "cave"), (0, 1, -7), ("sand", "water")
VERSIONS = [(350, 10, 0), (351, 10, 1), (350, 16, 3), (290, 7, 0)]  # Width, cell, and px by which the doors are moved.
HEIGHT, DOORS, TILES, STEPS = 100, 3, (32, 20), 120


@pytest.fixture(scope="module")
def versions(tmp_path_factory):
    folders = [tmp_path_factory.mktemp("version") for _ in VERSIONS]
    for (folder, (width, cell, shift)), map_id in product(zip(folders, VERSIONS, strict=True), MAPS):
        doors = ", ".join(f"{{ area = [{50 + shift}, {30 * each}, 10, 30] }}" for each in range(DOORS))
        make_map(folder, map_id, (width, HEIGHT), toml=f"cell = {cell}\ndoor = [{doors}]")
    return folders


def replay(log, map_id, size, cell, tile):
    """The explored (team, row, col), the painted (kind, row, col) and the open doors that a log leaves on a map."""
    (width, height), explored, painted, doors = size, set(), set(), set()
    cells = list(product(range(-(-height // cell)), range(-(-width // cell))))
    corners = list(product(range(-(-height // tile) + 1), range(-(-width // tile) + 1)))

    def middle(index, side):
        return (index * cell + min(index * cell + cell, side)) / 2

    for where, *event in log:
        match event if where in (map_id, "everywhere") else None:
            case "explore", then, gained:
                for team, (row, col) in product(TEAMS, cells):
                    if (team, middle(row, height) // then, middle(col, width) // then) in gained:
                        explored.add((team, row, col))
            case "paint", then, added, erased:
                for kind, (row, col) in product(KINDS, corners):
                    nearest = kind, int(row * tile / then + 0.5), int(col * tile / then + 0.5)
                    if nearest in added:
                        painted.add((kind, row, col))
                    elif nearest in erased:
                        painted.discard((kind, row, col))
            case "doors", opened, closed:
                doors = (doors | opened) - closed
            case "forget", team:
                explored = {each for each in explored if each[0] != team}
            case ["reset doors"]:
                doors = set()
            case ["reset all"]:
                explored, painted, doors = set(), set(), set()
    return explored, painted, doors


def seen_by(client):
    explored = {(team, *cell) for team in TEAMS for cell in np.argwhere(client.vision.explored(team)).tolist()}
    kinds = client.terrain.kinds
    painted = {(kind, *corner) for kind in kinds for corner in np.argwhere(kinds[kind].vertices).tolist()}
    return explored, painted, set(np.flatnonzero(client.open_doors()).tolist())


class Player:
    def __init__(self, world):
        self.world, self.dice, self.unwritten = world, world.dice, []
        look = Look(terrain_tile=self.dice.choice(TILES))
        self.client = world.start(self.dice.choice(MAPS), look=look).entered()
        self.check()

    def check(self):
        client, self.before = self.client, seen_by(self.client)
        log = self.world.disk + self.unwritten
        assert self.before == replay(
            log, client.map_id, client.manifest.size, client.manifest.cell, client.terrain.tile
        )

    def log_play(self):
        client, now = self.client, seen_by(self.client)
        (explored, painted, doors), (had_explored, had_painted, had_doors) = now, self.before
        self.before = now
        self.unwritten += [
            (client.map_id, "explore", client.manifest.cell, explored - had_explored),
            (client.map_id, "paint", client.terrain.tile, painted - had_painted, had_painted - painted),
            (client.map_id, "doors", doors - had_doors, had_doors - doors),
        ]

    def log_write(self):
        if not self.world.is_failing:
            self.world.disk += self.unwritten
            self.unwritten = []

    def play(self):
        client, dice = self.client, self.dice
        for _ in range(4):
            at, client.team = (dice.uniform(0, 289), dice.uniform(0, 99)), dice.choice(TEAMS)
            door = dice.choice(client.manifest.doors)
            match dice.randrange(5):
                case 0:
                    client.reveal(at, dice.uniform(5, 90))
                case 1:
                    client.vision.place([0], [client.manifest.cells.at(at)], 6, client.team)
                    client.vision.remove([0])
                case 2:
                    client.terrain.paint(dice.choice(KINDS), at, dice.uniform(0, 60))
                case 3:
                    client.terrain.erase(at, dice.uniform(0, 60))
                case 4:
                    client.world.set_door(door, closed=not client.world.is_closed(door))

    def save(self):
        self.log_play()
        try:
            self.client.save()
        except FogwalkError:
            assert self.world.is_failing
        self.log_write()

    def change_map(self):
        self.log_play()
        self.client.visit(self.dice.choice(MAPS))
        self.check()
        self.save()  # The client is writing by itself, and the model must know when it has done so.

    def forget_here(self):
        team, (explored, *rest) = self.dice.choice(TEAMS), self.before
        self.client.vision.forget(team)
        self.unwritten.append((self.client.map_id, "forget", team))
        self.before = {each for each in explored if each[0] != team}, *rest

    def forget(self):
        self.log_play()
        self.client.forget()
        self.unwritten += [("everywhere", "forget", self.client.team), ("everywhere", "reset doors")]
        self.log_write()
        explored, _, doors = self.before = seen_by(self.client)
        assert not doors and self.client.team not in {team for team, *_ in explored}

    def export(self):
        self.log_play()
        self.world.slots.append((self.client.export_progress(), self.world.disk + self.unwritten))

    def load_slot(self):
        if self.world.slots:
            data, log = self.dice.choice(self.world.slots)
            self.client.import_progress(data)
            self.unwritten = [("everywhere", "reset all"), *log]
            self.log_write()
            self.check()

    def close(self):
        self.log_play()
        self.client.close()
        self.log_write()
        assert self.world.is_failing or not any("lost" in error for error in self.client.errors)


class World:
    def __init__(self, seed, start, res, versions):
        self.dice, self._start, self._res, self._versions = random.Random(seed), start, res, versions
        self.disk, self.slots, self.is_failing, self._home = [], [], False, 0
        self.players = []
        self.republish()

    def start(self, map_id, **options):
        return self._start(map_id, str(self._home), **options)

    def republish(self):
        self._close_all()
        shutil.rmtree(self._res / "map")
        shutil.copytree(self.dice.choice(self._versions) / "map", self._res / "map", copy_function=shutil.copy)
        self.players.append(Player(self))

    def move(self):
        """Another address. Both see each painting, or the next republish would make it a stranger's."""
        self.is_failing = False
        self._close_all()
        for home, map_id in product([self._home, self._home + 1], MAPS):
            self._home = home
            self.start(map_id).entered().close()
        self.players.append(Player(self))

    def join(self):
        if len(self.players) == 3:
            self.players.pop(self.dice.randrange(3)).close()
        self.players.append(Player(self))

    def fail_or_mend(self):
        self.is_failing = not self.is_failing and self.dice.random() < 0.6

    def step(self):
        player = self.dice.choice(self.players)
        often = [player.play] * 4 + [player.change_map, player.save, self.join, self.fail_or_mend]
        seldom = [player.forget, player.forget_here, player.export, player.load_slot, self.republish, self.move]
        self.dice.choice(often * 3 + seldom + [self.republish])()

    def _close_all(self):
        while self.players:
            self.players.pop().close()


@pytest.mark.parametrize("seed", range(5))
def test_progress_is_as_a_plain_log_of_the_play_has_it(seed, start, tile_server, versions, monkeypatch):
    world = World(seed, start, tile_server.res, versions)

    def failing(write):
        def wrapped(*arguments):
            if world.is_failing:
                raise OSError(errno.ENOSPC, "No space left on device")
            write(*arguments)

        return wrapped

    monkeypatch.setattr(Folder, "write", failing(Folder.write))
    monkeypatch.setattr(Folder, "write_wiped", failing(Folder.write_wiped))
    for _ in range(STEPS):
        world.step()
    world.republish()
    world.players[0].change_map()
