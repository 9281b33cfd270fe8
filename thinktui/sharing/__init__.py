"""Exports and imports."""

EXTENSIONS = {"md": ".md", "json": ".json", "html": ".html", "mermaid": ".mmd"}
EXPORT_FORMAT = "thinktui-export"
