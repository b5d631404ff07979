"""Decide on the game's server what each team may be told, so that no client can cheat."""

import sys

import numpy as np

import fogwalk

SIGHT = 480  # px, as on the clients

world = fogwalk.load_world(sys.argv[1] if len(sys.argv) > 1 else "res")
vision = world.new_vision()

names = np.array(["scout", "archer", "ambusher", "lookout"])
teams = np.array([0, 0, 1, 1])
offsets = np.array([(0, 0), (200, 100), (-700, -100), (500, 0)])
points = [world.walls.nearest_free(tuple(point)) for point in world.manifest.spawn + offsets]

cells = world.cells_at(points)
vision.place(range(len(names)), cells, SIGHT / world.manifest.cell, team=teams)
for team in (0, 1):
    print(f"team {team} is told of:", ", ".join(names[vision.sees(cells, team)]))
