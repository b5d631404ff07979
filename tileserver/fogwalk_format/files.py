"""Writing a file whole, or not at all, among other programs that have it open."""

import os
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

PATIENCE = 1 if os.name == "nt" else 0  # seconds; elsewhere, a refusal to read or replace a file is final
RETRY_SECONDS = 0.02

_DRAFT = ".draft-"

T = TypeVar("T")


def patiently(action: Callable[[], T], seconds: float | None = None) -> T:
    """Try again while permission is refused.

    Windows will not rename a file, or its folder, while a virus scanner or a server has it open. Nor will it
    open a file that is being renamed.
    """
    deadline = time.monotonic() + (PATIENCE if seconds is None else seconds)
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            return action()
        time.sleep(RETRY_SECONDS)
    return action()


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
        patiently(lambda: draft.replace(file))
    finally:
        with suppress(OSError):
            draft.unlink()


def drafts_in(folder: Path) -> list[Path]:
    """Those being written, and those that killed programs have left. Whoever owns the folder clears them away."""
    return list(folder.glob(_DRAFT + "[0-9a-f]" * 16))
