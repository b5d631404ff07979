from contextlib import ExitStack

import pytest

from fogwalk import MapClient
from tests.support import wait_until


class Bot:
    """A MapClient, and the events that it has raised."""

    def __init__(self, client):
        self.client, self.events, self.errors = client, [], []
        client.push_handlers(self)

    def on_map_change(self, map_id):
        self.events.append(map_id)

    def on_open(self, world):
        self.events.append("open")

    def on_ready(self):
        self.events.append("ready")

    def on_error(self, error, vital):
        self.errors.append((error, vital))
        return True

    def until(self, condition):
        wait_until(lambda: self.client.update(0.02) or condition())
        return self.client

    def sharp(self):
        return self.until(lambda: self.client.is_sharp)


@pytest.fixture
def bot(no_stalls):
    with ExitStack() as stack:
        yield lambda *arguments, **options: Bot(stack.enter_context(MapClient(*arguments, **options)))
