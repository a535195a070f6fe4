"""The `fissura` command: a helper that starts a project. Snakemake runs it."""

import argparse
import json
import sys
from pathlib import Path

from fissura import __version__
from fissura.errors import InputError
from fissura.formats.folders import find_photos

SNAKEFILE = """\
from fissura.workflow import ROOT


configfile: "config.yaml"


include: ROOT / "Snakefile"


rule project:
    default_target: True
    input:
        rules.all.input,
"""

CONFIG = """\
# Paths are relative to this folder. Run `snakemake --cores N` here.
surveys:
  survey:
    photos: {photos}

    # Without a scale there are no millimetres. Choose one:
    # scale: {{markers: {{dictionary: DICT_4X4_100, size_mm: 100}}}}
    # scale: {{positions: positions.csv}}  # the columns photo,x,y,z in metres
    # scale: {{unit: m}}                   # the given cameras are already to scale

    # What you already have replaces the stage that would make it:
    # cameras: colmap/    # a COLMAP model
    # surface: cloud.laz  # LAS, LAZ, PLY or OBJ, in the cameras' frame
    # labels: masks/      # a PNG of class codes per photo
"""


def init(folder: Path, photos: Path) -> None:
    find_photos(photos)
    folder, photos = folder.resolve(), photos.resolve()
    if folder.is_relative_to(photos):
        raise InputError(f"{folder} lies among the photos. Choose a folder outside {photos}.")
    location = photos.relative_to(folder) if photos.is_relative_to(folder) else photos
    quoted = json.dumps(str(location), ensure_ascii=False)
    files = {folder / "Snakefile": SNAKEFILE, folder / "config.yaml": CONFIG.format(photos=quoted)}
    for path in files:
        if path.exists():
            raise InputError(f"{path} already exists. Edit it, or choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        path.write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(prog="fissura", description=__doc__)
    parser.add_argument("--version", action="version", version=__version__)
    starter = parser.add_subparsers(required=True).add_parser("init", help="start a project")
    starter.add_argument("folder", type=Path, help="where to write Snakefile and config.yaml")
    starter.add_argument(
        "--photos", type=Path, required=True, help="a folder of overlapping photos"
    )
    arguments = parser.parse_args()
    try:
        init(arguments.folder, arguments.photos)
    except (InputError, OSError) as error:
        sys.exit(str(error))
    print(f"Next: cd {arguments.folder} && snakemake --cores N")
