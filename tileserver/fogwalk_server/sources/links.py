"""Find the sources of the maps that portals lead to."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from fogwalk_format.errors import BuildError
from fogwalk_format.layout import as_map_id

from .folder import PICTURE_SUFFIXES
from .settings import read_settings
from .source import Source
from .tiled import TILED_SUFFIXES
from .uvtt import UVTT_SUFFIXES


def default_id(source: Path) -> str:
    return as_map_id(source.resolve().name if source.is_dir() else source.stem)


def linked(source: Source, path: Path, published: Path | None) -> Source:
    """Look beside a source for the maps that its portals name, by their id or else by the name in their settings.

    An id that is among the `published` maps already is taken at its word.
    """
    found = set(map(default_id, source.links))
    if not (wanted := {portal.to for portal in source.settings.portal} - found):
        return source
    siblings = {default_id(each): each for each in _siblings(path)}
    ids = {to: to for to in wanted if to in siblings}
    built = [folder.name for folder in published.glob("*")] if published else []
    if unknown := wanted.difference(ids, built):
        by_name = {name.casefold(): map_id for map_id, each in siblings.items() for name in _names(each, map_id)}
        ids |= {to: by_name[to.casefold()] for to in unknown if to.casefold() in by_name}
    portals = tuple(structs.replace(portal, to=ids.get(portal.to, portal.to)) for portal in source.settings.portal)
    links = [siblings[portal.to] for portal in portals if portal.to in ids.values()]
    return replace(source, settings=structs.replace(source.settings, portal=portals), links=source.links + links)


def _siblings(path: Path) -> Iterator[Path]:
    """Of several with one name, the last is the likeliest to be the map, and not a picture of it."""
    entries = sorted(path.resolve().parent.iterdir())
    for suffixes in (PICTURE_SUFFIXES, UVTT_SUFFIXES, TILED_SUFFIXES):
        yield from (entry for entry in entries if entry.suffix.lower() in suffixes)
    yield from filter(Path.is_dir, entries)


def _names(source: Path, map_id: str) -> Iterator[str]:
    yield map_id
    with suppress(BuildError, OSError):  # Its own build will tell of that.
        toml = source / "map.toml" if source.is_dir() else source.with_suffix(".toml")
        if name := read_settings(toml).name:
            yield as_map_id(name)
