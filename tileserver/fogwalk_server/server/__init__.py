"""Serve a res folder over HTTP."""

from .app import listening, make_app

__all__ = ["listening", "make_app"]
