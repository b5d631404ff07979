"""Getting a map's files from a server in the order that the player needs them. No GL."""
