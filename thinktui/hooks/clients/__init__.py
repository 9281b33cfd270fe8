"""One module for each client: what its events mean, and how it is answered."""
