"""The builder that publishes maps, the server that serves them, and the network simulator."""
