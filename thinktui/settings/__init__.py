"""The user's config.toml, and the table of actions that it can rebind."""
