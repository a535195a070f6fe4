"""The network's weights on disk, as safetensors: loading them never runs code."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from fissura.errors import InputError
from fissura.segmentation.network import Network

IMAGENET_MODEL = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
METADATA = {"fissura": "default/1"}  # the architecture and the version of this format


def load_network(path: Path) -> Network:
    network = Network()
    try:
        network.load_state_dict(load_file(path))
    except (SafetensorError, RuntimeError, OSError):
        raise InputError(
            f"{path} does not hold weights of the default architecture. "
            "Give the weights.safetensors that training wrote."
        ) from None
    return network


def save_network(path: Path, network: Network) -> None:
    save_file({k: v.cpu().contiguous() for k, v in network.state_dict().items()}, path, METADATA)


def imagenet_network() -> Network:
    """A fresh decoder on the published encoder, which is downloaded once."""
    from huggingface_hub import hf_hub_download

    published = load_file(hf_hub_download(IMAGENET_MODEL, "model.safetensors"))
    network = Network()
    state = network.state_dict()
    for key in state:
        if key.startswith(("stem", "blocks")):
            name = key.replace("stem.conv", "conv_stem").replace("stem.bn", "bn1")
            name = (
                name.replace(".bn.", ".bn1.") if key.startswith(("blocks.0", "blocks.1")) else name
            )
            state[key] = published[name]
    network.load_state_dict(state)
    return network
