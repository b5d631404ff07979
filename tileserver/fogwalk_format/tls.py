"""Whose certificates to trust."""

import os
import ssl
import sys


def system_trust() -> ssl.SSLContext | None:
    """The keychain on macOS, where python.org's Python trusts nobody. None means that Python's default is right."""
    if sys.platform == "darwin" and not {"SSL_CERT_FILE", "SSL_CERT_DIR"} & os.environ.keys():
        import truststore

        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return None
