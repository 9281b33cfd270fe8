"""Gemini CLI."""

TITLE = "Gemini CLI"
