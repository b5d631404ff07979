"""Leaves the heavy parts out of a frozen game, unless its code names them.

PyInstaller follows the imports that `fogwalk/__init__.py` has for type checkers, so it finds every lazy name,
and would otherwise take all that any of them needs.
"""

from collections.abc import Iterator
from types import CodeType
from typing import Any

NEEDS = {
    "Walker": "tcod.path",
    "Crowd": "tcod.path",
    "build": "fogwalk_server.builder",
    "mount": "fogwalk_server.server",
}

# This binds only Fogwalk's own imports: a game that imports one of these has it.
excludedimports = ["fogwalk_server", "pygame", "tcod"]


def hook(api: Any) -> None:
    api.module_graph.removeReference("aiohttp.worker", "uvloop")  # Only aiohttp's worker for Gunicorn wants it.
    games = api.module_graph.get_code_using("fogwalk").values()
    named = {name for code in games for name in names_in(code)}
    api.add_imports(*dict.fromkeys(module for name, module in NEEDS.items() if name in named))


def names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)
