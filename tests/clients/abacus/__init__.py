"""A made-up client. It keeps its conversations in SQLite, and cannot be reached between its hooks."""

TITLE = "Abacus"
