"""Installing nnU-Net. Apart from the rest, so that no change there installs it again."""

import subprocess
import venv
from pathlib import Path

from fissura.errors import InputError


def install(requirements: Path, folder: Path) -> None:
    venv.create(folder, clear=True, with_pip=True)
    command = [str(folder / "bin/python"), "-I", "-m", "pip", "install", "-r", str(requirements)]
    if subprocess.run(command).returncode:
        raise InputError(
            f"pip could not install {requirements}; the log says why. Without a network, set "
            "'nnunet.python' to a Python that has nnunetv2."
        )
