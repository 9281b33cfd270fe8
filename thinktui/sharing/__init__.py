"""Exports and imports."""

EXTENSIONS = {"md": ".md", "json": ".json", "html": ".html", "mermaid": ".mmd"}
