"""Published maps: plain files that any static host can serve. docs/formats.md describes them."""
