"""Editing a client's JSON and TOML files, and the entries that `install` puts there."""
