"""The address of a server, as someone typed it. Its password and its query are secrets."""

from string import punctuation
from urllib.parse import quote

from yarl import URL

from .errors import InvalidValue


def server_url(text: str) -> URL:
    """The query stays as it was encoded, since a signature may depend on that.

    >>> str(server_url("HTTP://Host:80/my maps?sig=a%2fb%7E+c#top"))
    'http://host/my%20maps?sig=a%2fb%7E+c'
    """
    address, _, query = text.strip().partition("#")[0].partition("?")
    try:
        url = URL(address)
        if url.scheme in ("http", "https") and url.host and url.port:
            return as_encoded(f"{url}?{query}") if query else url
    except ValueError:
        pass
    raise InvalidValue(f"{without_secrets(text)!r} is not a server's URL, such as http://127.0.0.1:8000")


def as_encoded(text: str) -> URL:
    """Escape only what cannot be sent, such as a space."""
    return URL(quote(text, safe=punctuation, errors="surrogateescape"), encoded=True)


def public_name(text: str) -> str:
    """A server's URL in one spelling, and without its secrets."""
    return str(server_url(text).with_user(None).with_query(None)).rstrip("/")


def without_secrets(text: str) -> str:
    """What may be shown of something that was perhaps meant as a URL.

    >>> without_secrets("me:secret@host/maps?token=secret")
    'host/maps'
    """
    return text.partition("?")[0][text.rfind("@") + 1 :]
