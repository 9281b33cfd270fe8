"""Adding the server and the hooks to a client, and checking that they would work."""
