"""An asyncio loop on a thread of its own."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager
from typing import Generic, TypeVar, TypeVarTuple

T = TypeVar("T")
R = TypeVar("R")
Args = TypeVarTuple("Args")


class LoopThread(Generic[T]):
    """Keeps an async context manager entered until `close`, which leaves no thread or task behind."""

    def __init__(self, context: AbstractAsyncContextManager[T], name: str) -> None:
        self.entered: Future[T] = Future()
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._run, args=[context], name=name, daemon=True)
        self._thread.start()

    def post(self, function: Callable[[*Args], object], *args: *Args) -> None:
        """Have a function called on the loop, without waiting for it."""
        self._loop.call_soon_threadsafe(function, *args)

    def call(self, function: Callable[[*Args], R], *args: *Args) -> R:
        async def called() -> R:
            return function(*args)

        return asyncio.run_coroutine_threadsafe(called(), self._loop).result()

    def close(self) -> None:
        if self._thread.is_alive():
            self.post(self._closing.set)
            self._thread.join()

    def _run(self, context: AbstractAsyncContextManager[T]) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._hold(context))

    async def _hold(self, context: AbstractAsyncContextManager[T]) -> None:
        try:
            async with context as value:
                self.entered.set_result(value)
                await self._closing.wait()
        except Exception as error:
            if self.entered.done():
                raise
            self.entered.set_exception(error)
