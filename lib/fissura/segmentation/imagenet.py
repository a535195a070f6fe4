"""The published encoder that training can start from."""

from huggingface_hub import hf_hub_download, try_to_load_from_cache

FILE = "timm/mobilenetv4_conv_small.e2400_r224_in1k", "model.safetensors"


def imagenet_file() -> str:
    """It needs the network only the first time."""
    cached = try_to_load_from_cache(*FILE)
    return cached if isinstance(cached, str) else hf_hub_download(*FILE)
