"""The image model: network, training and inference."""

from pathlib import Path

DEFAULT_WEIGHTS = Path(__file__).with_name("default.safetensors")
