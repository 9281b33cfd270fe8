"""pi. It has no command hooks, so extension.js passes its events on. It never asks for permission."""

TITLE = "pi"
