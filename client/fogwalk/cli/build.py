"""fogwalk build"""

from pathlib import Path

import click


@click.command()
@click.argument("source", type=Path)
@click.option("--id", "map_id", metavar="ID", help="The map's id.  [default: the source's name]")
@click.option("--out", type=Path, default="res", show_default=True, metavar="RES", help="The res folder.")
def build(source: Path, map_id: str | None, out: Path) -> None:
    """Publish a picture or a source folder as RES/map/ID/."""
    click.echo(f"Built {build_with_progress(source, out, map_id)}")


def build_with_progress(source: Path, res: Path, map_id: str | None) -> Path:
    from tqdm import tqdm

    from fogwalk_server import builder

    with tqdm(desc="Building", unit=" chunks", leave=False, disable=None) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        return builder.build(source, res, map_id, advance)
