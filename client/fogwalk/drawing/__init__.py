"""The layers of a map on screen. All raw GL is in `gpu`."""
