"""Fissura finds and measures damage in concrete."""

__version__ = "0.2.0"
