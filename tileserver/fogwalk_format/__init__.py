"""The published format, with the geometry and errors that clients and servers share. See docs/formats.md."""
