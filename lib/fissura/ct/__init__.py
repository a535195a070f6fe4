"""Cracks in CT volumes, by the methods of Barisin et al. (2022)."""

from pathlib import Path

SHIPPED = Path(__file__).with_name("shipped")
