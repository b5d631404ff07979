"""A connection after its upgrade: bytes both ways, each late by half a round trip.

Frames are not looked at, so whatever a WebSocket can do gets through.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

from .network import Network
from .wire import Lane


async def relay(packets: AsyncIterator[bytes], lane: Lane, writer: asyncio.StreamWriter, network: Network) -> None:
    """Deliver one direction, and then its end. Packets travel together, so none waits out another's delay."""
    travelling: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()  # It holds what the link sends in one delay.

    async def send() -> None:
        try:
            async for packet in packets:
                travelling.put_nowait((network.wire.sent_at(lane), packet))
                await writer.drain()  # A receiver that does not read holds up the sender.
        finally:
            travelling.put_nowait((asyncio.get_running_loop().time(), b""))

    sending = asyncio.create_task(send())
    try:
        with suppress(OSError):  # The receiver has gone, which the other direction will report.
            while True:
                sent_at, packet = await travelling.get()
                await network.cross(sent_at)
                if not packet or writer.is_closing():
                    break
                writer.write(packet)
            await writer.drain()
            await sending
            if writer.can_write_eof():
                writer.write_eof()
            else:  # TLS cannot close one direction alone.
                writer.close()
    finally:
        await stop(sending)


async def stop(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
