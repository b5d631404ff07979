"""The page at the root URL."""

import shlex
from html import escape
from urllib.parse import quote

from fogwalk_format.layout import MINI
from fogwalk_format.records import Listing

POLICY = "default-src 'none'; img-src 'self'; style-src 'unsafe-inline'"

_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Fogwalk maps</title>
<style>
  body { margin: 2rem auto; padding: 0 1rem; max-width: 68rem;
         background: #15161c; color: #eee6d2; font: 16px system-ui }
  main { display: grid; gap: 1.5rem; grid-template-columns: repeat(auto-fill, minmax(20rem, 1fr)) }
  article { padding: 1rem; border-radius: 8px; background: #22242e; overflow-wrap: anywhere }
  img { width: 100%; height: 15rem; object-fit: contain }
  h2 { margin: .6rem 0 0; font-size: 1.2rem } p { margin: .2rem 0 .6rem; color: #a9a596 }
  code { display: block; padding: .5rem; border-radius: 4px; background: #101116; font-size: .8rem;
         white-space: pre; overflow-x: auto; user-select: all }
</style>
<h1>Fogwalk maps</h1>
"""


def render(maps: list[Listing], url: str) -> str:
    cards = "".join(_card(listing, url) for listing in maps)
    return f"{_HEAD}<main>{cards or 'None yet. Publish one with fogwalk build.'}</main></html>\n"


def _card(listing: Listing, url: str) -> str:
    command = shlex.join(["fogwalk", "play", url, "--map", listing.id])
    return (
        f'<article><img src="map/{quote(listing.id)}/{MINI}" alt="" loading="lazy"><h2>{escape(listing.name)}</h2>'
        f"<p>{listing.size[0]} x {listing.size[1]} px</p><code>{escape(command)}</code></article>\n"
    )
