"""Read a streamed map as numpy arrays, with no window and no GL."""

import asyncio
import sys

import fogwalk


async def main(url):
    async with fogwalk.Streamer(url) as streamer:
        manifest = await streamer.open()
        x, y = map(int, manifest.spawn)
        pixels = await streamer.read((x - 320, y - 180, 640, 360))
        walls, _ = await streamer.grids()
    print(f"{manifest.name}: {1 - walls.mean():.0%} walkable")
    print(f"{pixels.shape} round the spawn, with the mean colour {pixels.mean(axis=(0, 1)).round()}")


asyncio.run(main(sys.argv[1]))
