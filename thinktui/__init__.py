"""A terminal monitor for AI agents' working notes."""

__version__ = "0.4.0"
