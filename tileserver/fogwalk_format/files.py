"""Writing a file whole, or not at all."""

import os
import secrets
from pathlib import Path

_DRAFT = ".draft-"


def write_atomically(file: Path, content: bytes, *, durably: bool = False) -> None:
    """A crash leaves the old file or the new one. With `durably`, so does a power cut."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(_DRAFT + secrets.token_hex(8))
    try:
        with draft.open("wb") as stream:
            stream.write(content)
            if durably:
                stream.flush()
                os.fsync(stream.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def drafts_in(folder: Path) -> list[Path]:
    """Those being written, and those that killed programs have left. Whoever owns the folder clears them away."""
    return list(folder.glob(_DRAFT + "[0-9a-f]" * 16))
