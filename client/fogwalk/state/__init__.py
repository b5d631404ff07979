"""What a player has done to a map, in memory and on disk."""
