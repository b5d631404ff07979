"""fogwalk check"""

from collections.abc import Sequence

import click

from fogwalk_format.errors import Damaged

from .net import header_option


@click.command()
@click.argument("place", metavar="RES_OR_URL", default="res")
@click.option("--map", "map_ids", metavar="ID", multiple=True, help="Check only this map.")
@header_option
def check(place: str, map_ids: Sequence[str], headers: Sequence[tuple[str, str]]) -> None:
    """Verify every published file against its manifest."""
    import asyncio

    from ..streaming.audit import audit

    files, faults = asyncio.run(audit(place, map_ids, dict(headers)))
    for fault in faults:
        click.echo(fault, err=True)
    if faults:
        raise Damaged(f"{len(faults)} of {files} files failed; build or upload their maps again")
    click.echo(f"All {files} files are whole")
