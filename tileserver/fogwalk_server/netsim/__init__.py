"""A slow or broken network between an HTTP server and its clients. docs/network-testing.md is the manual."""
