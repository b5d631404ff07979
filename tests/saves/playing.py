"""A little play, and the progress that it leaves."""

import numpy as np

DOORS = "door = [{ area = [100, 100, 10, 40] }, { area = [100, 140, 10, 40] }]"
BLANK = [{}, {}, False, False]


def play(client, at=(300, 200), door=0):
    client.reveal(at, 60)
    client.terrain.paint("sand", at, 40)
    client.world.set_door(client.manifest.doors[door], closed=False)
    return state(client)


def state(client):
    explored = {team: np.argwhere(client.vision.explored(team)).tolist() for team in client.vision.teams}
    terrain = {kind: np.argwhere(grid.vertices).tolist() for kind, grid in client.terrain.kinds.items()}
    return [{key: cells for key, cells in part.items() if cells} for part in (explored, terrain)] + client.open_doors()


def played(client, **options):
    with client.entered():
        return play(client, **options)


def found(client):
    with client.entered():
        return state(client)
