"""Decide on the game's server what each team may be told, so that no client can cheat."""

import numpy as np

from fogwalk.fog import Vision

opaque = np.zeros((40, 60), bool)
opaque[5:30, 30] = True  # A wall. For a published map, Streamer.grids() gives this array.
vision = Vision(opaque)

names = np.array(["scout", "archer", "ambusher", "lookout"])
teams = np.array([0, 0, 1, 1])
cells = np.array([(10, 25), (35, 25), (12, 34), (35, 33)])  # Row and column.

for team in (0, 1):
    ours = np.flatnonzero(teams == team)
    vision.place(ours, cells[ours], radius=12, team=team)

for team in (0, 1):
    print(f"team {team} is told of:", ", ".join(names[vision.sees(cells, team)]))
