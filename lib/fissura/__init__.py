"""Fissura finds and measures damage in concrete."""

__version__ = "0.1.0"
