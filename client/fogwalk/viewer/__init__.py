"""The program that `fogwalk play` runs."""
