"""What PyInstaller needs to know of Fogwalk. It finds this folder through an entry point."""

from pathlib import Path


def hook_dirs() -> list[str]:
    return [str(Path(__file__).parent)]
