"""Events, handled as in pyglet."""

from collections.abc import Callable
from typing import Any

from fogwalk_format.errors import InvalidValue

EVENTS = ("on_map_change", "on_open", "on_progress", "on_ready", "on_error")

Handler = Callable[..., Any]


class Events:
    """The newest handler hears of an event first, and the object's own method last. Returning True ends that."""

    def __init__(self) -> None:
        self._handlers: list[tuple[str, Handler]] = []

    def push_handlers(self, *listeners: Any, **handlers: Handler) -> None:
        """Add handlers by keyword, as functions named for their event, or as objects with such methods."""
        self._handlers = _named(listeners, handlers) + self._handlers

    def remove_handlers(self, *listeners: Any, **handlers: Handler) -> None:
        """Take away what `push_handlers` added, given the same arguments."""
        unwanted = _named(listeners, handlers)
        self._handlers = [each for each in self._handlers if each not in unwanted]

    def _announce(self, event: str, *arguments: object) -> None:
        for name, handler in self._handlers:
            if name == event and handler(*arguments) is True:
                return
        if own := getattr(self, event, None):
            own(*arguments)


def _named(listeners: tuple[Any, ...], handlers: dict[str, Handler]) -> list[tuple[str, Handler]]:
    named = list(handlers.items())
    for listener in listeners:
        if hasattr(listener, "__name__"):
            named.append((listener.__name__, listener))
        else:
            named += [(event, getattr(listener, event)) for event in EVENTS if hasattr(listener, event)]
    for name, _ in named:
        if name not in EVENTS:
            raise InvalidValue(f"{name!r} is not one of the events: {', '.join(EVENTS)}")
    return named
