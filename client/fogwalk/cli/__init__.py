"""The `fogwalk` command. Each subcommand imports what it needs when it runs, so that --help is instant."""

import os
import signal
import sys
from io import TextIOWrapper
from typing import Any

import click

from fogwalk_format.errors import FogwalkError

from .build import build
from .check import check
from .play import play
from .serve import proxy, serve


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy's would spin on each core, and are never needed.
        if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:  # As it is in a shell's background job.
            signal.signal(signal.SIGINT, signal.default_int_handler)
        for stop in signal.Signals:  # To clean up as after Ctrl-C. Windows has no SIGHUP, and nohup ignores it.
            if stop.name in ("SIGTERM", "SIGHUP") and signal.getsignal(stop) is not signal.SIG_IGN:
                signal.signal(stop, lambda *_: signal.raise_signal(signal.SIGINT))
        if isinstance(sys.stdout, TextIOWrapper) and sys.stdout.errors == "strict":
            sys.stdout.reconfigure(errors="backslashreplace")  # On Windows, a pipe or a file takes few letters.
        try:
            return super().invoke(ctx)
        except (FogwalkError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(
    cls=_Commands, commands=[play, build, serve, proxy, check], context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="fogwalk")
def main() -> None:
    """Stream a huge painted 2D map onto the screen, under fog of war."""
