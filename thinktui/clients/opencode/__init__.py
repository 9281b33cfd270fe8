"""opencode."""

TITLE = "opencode"
