"""The `fissura` command: a helper that starts a project, prints markers and archives surveys."""

import argparse
import json
import sys
from pathlib import Path

from pydantic import ValidationError

from fissura import __version__
from fissura.config import Markers
from fissura.errors import InputError
from fissura.formats.folders import find_photos
from fissura.formats.volumes import described_volume
from fissura.section import described
from fissura.workflow import ROOT

SNAKEFILE = """\
from fissura.workflow import ROOT


configfile: "config.yaml"


include: ROOT / "Snakefile"


rule project:
    default_target: True
    input:
        rules.all.input,
"""

SURVEY = """\
surveys:
  survey:
    photos: {photos}

    # Without a scale there are no millimetres. Choose one:
    # scale: {{markers: {{dictionary: DICT_4X4_100, size_mm: 100}}}}
    # scale: {{positions: positions.csv}}  # the columns photo,x,y,z in metres
    # scale: {{distances: distances.csv}}  # measured between points marked in the photos
    # scale: {{control_points: gcp_list.txt}}
    # scale: {{gps: true}}                 # RTK, or ordinary GPS over a long structure
    # scale: {{unit: m}}                   # the given cameras are already to scale

    # What you already have replaces the stage that would make it:
    # cameras: colmap/    # or Metashape, OpenDroneMap, RealityCapture or Pix4D files
    # surface: cloud.laz  # LAS, LAZ, E57, XYZ, PLY or OBJ, in the cameras' frame
    # labels: masks/      # a PNG of class codes per photo

    # title: Pier 3, north side
    # condition: aashto_reinforced  # or aashto_prestressed, width_classes, or your own table
    # review: review.csv            # as report.html saves it
    # previous: ../pier_2025        # what `fissura archive` made of an earlier survey
"""

SCAN = """\
scans:
  scan:
    volume: {volume}
    # voxel_mm: 0.02    # or [z, y, x]; else from the file's header
    # region: {{z: [100, 900]}}  # only these slices; also y and x
    # truth: truth.tif  # a mask of the same shape, to score the methods by

    # Also sheet, frangi, template_matching, adaptive_morphology, minimal_paths, percolation,
    # random_forest and unet:
    # methods: [auto]
    # crack_width: 3    # 1, 3 or 5 voxels; picks those methods' presets
    # optimize: f1      # or precision, recall
"""


def _located(path: Path, folder: Path, what: str) -> str:
    """As the project's config.yaml gives it."""
    folder, path = folder.resolve(), path.resolve()
    if folder.is_relative_to(path):
        raise InputError(f"{folder} lies among the {what}. Choose a folder outside {path}.")
    location = path.relative_to(folder) if path.is_relative_to(folder) else path
    return json.dumps(str(location), ensure_ascii=False)


def init(folder: Path, photos: Path | None = None, volume: Path | None = None) -> None:
    config = "# Paths are relative to this folder. Run `snakemake --cores N` here.\n"
    if photos:
        find_photos(photos)
        config += SURVEY.format(photos=_located(photos, folder, "photos"))
    if volume:
        described_volume(volume)
        config += SCAN.format(volume=_located(volume, folder, "slices"))
    files = {folder / "Snakefile": SNAKEFILE, folder / "config.yaml": config}
    for profile in sorted((ROOT / "config/profiles").glob("*/config.yaml")):
        files[folder / profile.relative_to(ROOT / "config")] = profile.read_text("utf-8")
    for path in files:
        if path.exists():
            raise InputError(f"{path} already exists. Edit it, or choose another folder.")
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(prog="fissura", description=__doc__)
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, dest="command")
    starter = commands.add_parser("init", help="start a project")
    starter.add_argument("folder", type=Path, help="where to write Snakefile and config.yaml")
    starter.add_argument("--photos", type=Path, help="a folder of overlapping photos")
    starter.add_argument(
        "--volume", type=Path, help="a CT volume, its header, or a folder of slices"
    )
    sheet = commands.add_parser("markers", help="write markers to print")
    sheet.add_argument("file", type=Path, help="a new PDF")
    sheet.add_argument("--size-mm", type=float, default=100, help="of the black square (100)")
    sheet.add_argument("--count", type=int, default=6, help="one to a page (6)")
    sheet.add_argument("--dictionary", default="DICT_4X4_100", help="(DICT_4X4_100)")
    archive = commands.add_parser("archive", help="freeze a finished survey; run it in the project")
    archive.add_argument("name", help="of the survey")
    archive.add_argument("destination", type=Path, help="a new folder")
    arguments = parser.parse_args()
    try:
        if arguments.command == "markers":
            from fissura.report.marker_sheet import write_marker_sheet

            markers = Markers(size_mm=arguments.size_mm, dictionary=arguments.dictionary)
            write_marker_sheet(arguments.file, markers, arguments.count)
        elif arguments.command == "archive":
            from fissura.formats.archive import write_archive

            write_archive(Path("results/surveys", arguments.name), arguments.destination)
            print(f"To compare a later survey with it, set previous: {arguments.destination}")
        elif arguments.photos or arguments.volume:
            init(arguments.folder, arguments.photos, arguments.volume)
            print(f"Next: cd {arguments.folder} && snakemake --cores N")
        else:
            starter.error("give --photos or --volume")
    except (InputError, OSError, ValidationError) as error:
        sys.exit(described(error) if isinstance(error, ValidationError) else str(error))
