"""defects.ifc: IFC 4.3 surface features of type DEFECT, on the elements that they lie on."""

import uuid
from collections import defaultdict
from pathlib import Path
from typing import Any

import ifcopenshell
import ifcopenshell.guid
import numpy as np
from numpy.typing import NDArray
from pyproj import CRS

from fissura import __version__
from fissura.camera import unit
from fissura.formats.register import DECIMALS, defect_row
from fissura.register import Entry
from fissura.report.cells import named
from fissura.report.drawing import COLOURS, GREY
from fissura.report.inspection import Inspection

PROPERTY_SET = "Fissura_Defect"
# By a column's ending: the type of its property, and the factor to the model's units.
MEASURES = {
    "m": ("IfcLengthMeasure", 1),
    "mm": ("IfcLengthMeasure", 0.001),
    "m2": ("IfcAreaMeasure", 1),
    "m3": ("IfcVolumeMeasure", 1),
    "deg": ("IfcPlaneAngleMeasure", np.pi / 180),
}
SI_UNITS = {
    "LENGTH": "METRE",
    "AREA": "SQUARE_METRE",
    "VOLUME": "CUBIC_METRE",
    "PLANEANGLE": "RADIAN",
}
RIBBON_PX = 3  # most viewers draw no curves, so each line also has a narrow body


class _Model:
    def __init__(self, inspection: Inspection) -> None:
        self.file, self.inspection = ifcopenshell.file(schema="IFC4X3_ADD2"), inspection
        self.make = self.file.create_entity
        # The same photos give the same GlobalIds, and another survey of the same name other ones.
        self._seed = inspection.record.name + min(p.digest for p in inspection.record.album.photos)
        positions = [entry.position for entry in inspection.entries] or [inspection.views[0].centre]
        self.origin: NDArray = np.array(positions).mean(0).round()
        self.context = self.make(
            "IfcGeometricRepresentationContext", None, "Model", 3, 1e-6, self._axes(np.zeros(3))
        )
        self._contexts = {
            name: self.make(
                "IfcGeometricRepresentationSubContext",
                name,
                "Model",
                ParentContext=self.context,
                TargetView="MODEL_VIEW",
            )
            for name in ("Body", "Axis")
        }
        self._styles = {
            kind: self._style(kind, colour) for kind, colour in (COLOURS | {"": GREY}).items()
        }

    def _axes(self, at: NDArray) -> Any:
        return self.make("IfcAxis2Placement3D", self.make("IfcCartesianPoint", at.tolist()))

    def _style(self, name: str, colour: str) -> Any:
        rgb = self.make("IfcColourRgb", None, *(byte / 255 for byte in bytes.fromhex(colour[1:])))
        return self.make(
            "IfcSurfaceStyle",
            name or "rejected",
            "BOTH",
            [self.make("IfcSurfaceStyleShading", rgb)],
        )

    def placement(self, within: Any = None, at: NDArray | None = None) -> Any:
        return self.make("IfcLocalPlacement", within, self._axes(np.zeros(3) if at is None else at))

    def rooted(self, kind: str, key: object, **values: Any) -> Any:
        own = uuid.uuid5(uuid.NAMESPACE_OID, repr((self._seed, kind, key)))
        return self.make(kind, GlobalId=ifcopenshell.guid.compress(own.hex), **values)

    def _points(self, points: NDArray) -> Any:
        return self.make(
            "IfcCartesianPointList3D",
            ((points - self.origin) * self.inspection.metres).round(6).tolist(),
        )

    def shape(self, entry: Entry) -> Any:
        curves, ribbons = [], []
        for line, normals in zip(entry.polylines, entry.normals, strict=True):
            curves.append(self.make("IfcIndexedPolyCurve", self._points(line)))
            aside = unit(np.cross(normals, np.gradient(line, axis=0))) * RIBBON_PX * entry.pixel / 2
            edges = np.stack([line - aside, line + aside], 1) + (normals * entry.pixel)[:, None]
            corners = 2 * np.arange(len(line) - 1)[:, None, None] + [[1, 3, 2], [2, 3, 4]]
            ribbon = self.make(
                "IfcTriangulatedFaceSet",
                self._points(edges.reshape(-1, 3)),
                CoordIndex=corners.reshape(-1, 3).tolist(),
            )
            self.make("IfcStyledItem", ribbon, [self._styles[entry.kind * entry.counts]])
            ribbons.append(ribbon)
        shapes = (("Body", "Tessellation", ribbons), ("Axis", "Curve3D", curves))
        return self.make(
            "IfcProductDefinitionShape",
            Representations=[
                self.make("IfcShapeRepresentation", self._contexts[s[0]], *s) for s in shapes
            ],
        )

    def properties(self, entry: Entry) -> Any:
        found = []
        for column, value in defect_row(entry).items():
            name, _, ending = column.rpartition("_")
            if value is None or column in ("x", "y", "z"):
                continue
            if ending in MEASURES:
                typed = self.make(MEASURES[ending][0], value * MEASURES[ending][1])
            else:
                kind = (
                    "IfcText"
                    if column not in DECIMALS
                    else "IfcReal"
                    if DECIMALS[column]
                    else "IfcInteger"
                )
                name, typed = column, self.make(kind, value)
            found.append(
                self.make("IfcPropertySingleValue", name.title().replace("_", ""), None, typed)
            )
        return self.rooted("IfcPropertySet", entry.id, Name=PROPERTY_SET, HasProperties=found)

    def georeference(self, wkt: str, metres: float) -> None:
        crs, unit_of_map = CRS(wkt), self.make("IfcSIUnit", None, "LENGTHUNIT", None, "METRE")
        if metres != 1:
            factor = self.make(
                "IfcMeasureWithUnit", self.make("IfcLengthMeasure", metres), unit_of_map
            )
            length = self.make("IfcDimensionalExponents", 1, 0, 0, 0, 0, 0, 0)
            unit_of_map = self.make(
                "IfcConversionBasedUnit", length, "LENGTHUNIT", crs.axis_info[0].unit_name, factor
            )
        code = crs.to_epsg()
        target = self.make(
            "IfcProjectedCRS", f"EPSG:{code}" if code else "WKT", crs.name, MapUnit=unit_of_map
        )
        if not code:
            self.make("IfcWellKnownText", wkt, target)
        self.make(
            "IfcMapConversion", self.context, target, *self.origin.tolist(), 1.0, 0.0, 1 / metres
        )


def write_ifc(path: Path, inspection: Inspection) -> None:
    """In metres. Without a scale the features have no geometry, as any would have a false size."""
    model, metres, crs = _Model(inspection), inspection.metres, inspection.frame.crs
    units = [
        model.make("IfcSIUnit", None, f"{kind}UNIT", None, name) for kind, name in SI_UNITS.items()
    ]
    title = inspection.title[:255]
    project = model.rooted(
        "IfcProject",
        0,
        Name=title,
        RepresentationContexts=[model.context],
        UnitsInContext=model.make("IfcUnitAssignment", units),
    )
    if crs and metres:
        model.georeference(crs, metres)
    ground = model.placement(at=model.origin * metres if metres and not crs else None)
    site = model.rooted("IfcSite", 0, Name=title, ObjectPlacement=ground)
    model.rooted("IfcRelAggregates", 0, RelatingObject=project, RelatedObjects=[site])

    by_element = defaultdict(list)
    for entry in inspection.entries:
        by_element[entry.element].append(entry)
    hosts = []
    for element, entries in by_element.items():
        host = model.rooted(
            "IfcBuildingElementProxy",
            element,
            Name=(element or title)[:255],
            ObjectPlacement=model.placement(ground),
        )
        features = []
        for entry in entries:
            feature = model.rooted(
                "IfcSurfaceFeature",
                entry.id,
                Name=f"{named(entry.kind)} {entry.id}",
                ObjectType=entry.kind if entry.counts else f"rejected {entry.kind}",
                ObjectPlacement=model.placement(host.ObjectPlacement),
                Representation=model.shape(entry) if metres else None,
                Tag=str(entry.id),
                PredefinedType="DEFECT" if entry.counts else "USERDEFINED",
            )
            model.rooted(
                "IfcRelDefinesByProperties",
                entry.id,
                RelatedObjects=[feature],
                RelatingPropertyDefinition=model.properties(entry),
            )
            features.append(feature)
        model.rooted(
            "IfcRelAdheresToElement", element, RelatingElement=host, RelatedSurfaceFeatures=features
        )
        hosts.append(host)
    if hosts:
        model.rooted(
            "IfcRelContainedInSpatialStructure", 0, RelatedElements=hosts, RelatingStructure=site
        )
    model.file.header.file_name.name = path.name
    model.file.header.file_name.originating_system = f"Fissura {__version__}"
    model.file.write(path)
