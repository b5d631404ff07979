"""The published map format, the builder that writes it and the server that serves it."""
