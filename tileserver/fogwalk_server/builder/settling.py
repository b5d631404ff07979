"""Taking the `live` mark off a map when its edits end. Left on, it would keep every player asking for the manifest."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from fogwalk_format.errors import Damaged
from fogwalk_format.files import write_atomically
from fogwalk_format.layout import MANIFEST
from fogwalk_format.records import Manifest, Stamp, parse

from ..swaps import staging
from .publish import RECEIPT, Entry, Receipt


@contextmanager
def settling(folder: Path) -> Iterator[None]:
    """Settle a map when the block ends. If this process is killed first, another that waits on a pipe does it."""
    command = [sys.executable, "-P", "-m", __name__, str(folder)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True) as heir:
        try:
            yield
        finally:
            _settle(folder)
            heir.kill()


def _settle(folder: Path) -> None:
    """Make a live map what a plain build would have published, even if its source is broken by now."""
    if not folder.parent.is_dir():  # Taking its lock would make it.
        return
    with suppress(FileNotFoundError, Damaged), staging(folder.parent):
        receipt = parse((folder / RECEIPT).read_bytes(), Receipt)
        if not receipt.live:
            return
        manifest = msgspec.json.encode(replace(parse((folder / MANIFEST).read_bytes(), Manifest), live=False))
        files = receipt.files | {MANIFEST: Entry(Stamp.of(manifest))}
        write_atomically(folder / MANIFEST, manifest)
        write_atomically(folder / RECEIPT, msgspec.json.encode(replace(receipt, files=files, live=False)))


if __name__ == "__main__":
    sys.stdin.read()
    _settle(Path(sys.argv[1]))
