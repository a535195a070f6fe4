"""The networks' weights on disk, as safetensors: loading them never runs code."""

from collections.abc import Callable
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from fissura.errors import InputError
from fissura.segmentation.default import Default
from fissura.segmentation.hma import Hma
from fissura.segmentation.topocrack import TopoCrack
from fissura.segmentation.trainable import Trainable

FORMAT = 1
ARCHITECTURES: dict[str, Callable[[str], Trainable]] = {
    "default": lambda size: Default(),
    "topocrack": TopoCrack,
    "hma": Hma,
}


def load_network(path: Path) -> Trainable:
    """The file says which architecture it holds."""
    formats = {f"{name}/{FORMAT}": build for name, build in ARCHITECTURES.items()}
    try:
        with safe_open(path, "pt") as file:
            about = file.metadata() or {}
        network = formats[about["fissura"]](about.get("size", ""))
        network.load_state_dict(load_file(path))
    except (SafetensorError, RuntimeError, OSError, KeyError):
        raise InputError(
            f"{path} does not hold an image model of this version of Fissura. Give the "
            "weights.safetensors that training wrote, an .onnx file or nnU-Net's model folder."
        ) from None
    return network


def save_network(path: Path, network: Trainable, architecture: str, size: str) -> None:
    state = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    save_file(state, path, {"fissura": f"{architecture}/{FORMAT}", "size": size})


def imagenet_network() -> Default:
    """A fresh decoder on the published encoder, which is downloaded once."""
    from fissura.segmentation.imagenet import imagenet_file

    published = load_file(imagenet_file())
    network = Default()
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
