"""The address of a server, as someone typed it."""

from yarl import URL

from .errors import InvalidValue


def server_url(text: str) -> URL:
    try:
        url = URL(text.strip())
        if url.scheme in ("http", "https") and url.host and url.port:
            return url.with_query(None).with_fragment(None)
    except ValueError:
        pass
    shown = text.rpartition("@")[2]  # Never a password.
    raise InvalidValue(f"{shown!r} is not a server's URL, such as http://127.0.0.1:8000")


def public_name(text: str) -> str:
    """A server's URL in one spelling, and without any password."""
    return str(server_url(text).with_user(None)).rstrip("/")
