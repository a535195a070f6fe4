"""An inspection from end to end: a review in the browser, a rerun with more photos, the exports."""

import csv
import re
import shutil
from datetime import datetime
from types import SimpleNamespace

import cv2
import ezdxf
import ifcopenshell
import ifcopenshell.geom
import ifcopenshell.util.element
import ifcopenshell.validate
import laspy
import numpy as np
import openpyxl
import pypdfium2
import pytest
import shapely
from pyogrio import raw, read_info
from scipy.spatial import KDTree

from browser import opened
from figures import planned_rules, read_table, run_project
from fissura.formats.finished import read_listed
from fissura.formats.images import read_labels, read_photo, write_labels
from fissura.formats.register import DECIMALS
from fissura.polylines import distances_along, resampled
from fissura.synthetic.pier import MARKER_MM
from fissura.workflow.results import EXPORTS

SCRIPT, FORMULA = "<script>alert(1)</script>", "=1+1"
NOTE = f"{FORMULA} #panic() {SCRIPT}"
SITE = np.array([400_000, 5_600_000, 90.0])
aruco = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_100))
LATER = (2, 7, 12)  # the photos that the second run adds
BOXES = {FORMULA: [[-1, -0.01, -1], [-0.01, 0.05, 2]], SCRIPT: [[-0.05, 0.01, -1], [0.01, 1, 2]]}


def name_of(number):
    return f"{FORMULA if number % 2 else '<script>'} {number}.jpg"


def add_photos(folder, small, numbers):
    """With their true labels, but for the last crack."""
    (folder / "photos").mkdir(exist_ok=True)
    missed = resampled(small.scene.defects[-1].polylines, 0.001)
    for number in numbers:
        view = small.views[number]
        shutil.copy(small.photos / view.name, folder / "photos" / name_of(number))
        labels = read_labels(
            small.truth / "labels" / view.name.replace("jpg", "png"), view.lens.size
        )
        cracked = np.argwhere(labels == 1)
        if view.centre[0] > 0:
            near = (
                KDTree(np.nan_to_num(view.project(missed), nan=-99)).query(cracked[:, ::-1])[0] < 6
            )
            labels[tuple(cracked[near].T)] = 0
        write_labels(folder / "labels" / name_of(number).replace("jpg", "png"), labels)


def control_points(small):
    points = [(-0.5, 0, 0.6), (-0.1, 0, 0.15), (-0.08, 0, 0.7), (0, 0.1, 0.3), (0, 0.5, 0.65)]
    lines = ["EPSG:25832"]
    for point in np.array(points):
        for number, view in enumerate(small.views):
            pixel = view.project(point)
            if (pixel > 0).all() and (pixel < view.lens.size).all():
                lines.append("\t".join(map(str, [*(point + SITE), *pixel, name_of(number)])))
    return "\n".join(lines)


def draw(page, number, view, points, kind):
    page.click("#add")
    page.select_option("#photo", label=name_of(number))
    page.select_option("#drawn-class", kind)
    to_screen = "p => new DOMPoint(...p).matrixTransform(layer.getScreenCTM()).toJSON()"
    for pixel in view.project(points) + np.array([2, -2]):
        at = page.evaluate(to_screen, pixel.tolist())
        page.mouse.click(at["x"], at["y"])
    page.click("#finish")


@pytest.fixture(scope="module")
def first(tmp_path_factory, small):
    """Without a scale."""
    folder = tmp_path_factory.mktemp("inspection")
    add_photos(folder, small, set(range(16)) - set(LATER))
    run = run_project(
        folder, {"surveys": {"a": {"photos": "photos", "labels": "labels"}}}, "exports"
    )
    assert run.returncode == 0, run.stdout
    shutil.copytree(folder / "results/surveys/a", folder / "first")
    return folder


@pytest.fixture(scope="module")
def reviewed(first, small):
    kinds = [row["class"] for row in read_table(first / "first/defects.csv")]
    assert kinds == ["crack", "crack", "spalling", "corrosion", "corrosion", "exposed_rebar"]
    with opened(first / "first/report.html") as page:
        page.click("#defect-2")
        page.click("#decision [value=rejected]")
        assert "pending" not in (
            page.get_attribute("#defect-2", "class") or ""
        )  # nobody has signed
        page.fill("#reviewer", FORMULA)
        page.click("#decision [value=rejected]")
        page.fill("[name=note]", NOTE)
        page.click("#defect-1")
        page.click("#decision [value=accepted]")
        page.fill("[name=gauge_mm]", "0.2")
        page.click("#defect-3")
        page.select_option("#decision [name=condition]", "CS4")
        page.reload()  # what is not yet saved is not lost
        page.click("#defect-4")
        page.select_option("[name=new_class]", "spalling")
        crack = small.scene.defects[-1].polylines[0]
        draw(
            page, 14, small.views[14], crack[np.linspace(0, len(crack) - 1, 5).astype(int)], "crack"
        )
        square = np.array([[0, 0.2, 0.18], [0, 0.3, 0.18], [0, 0.3, 0.26], [0, 0.2, 0.26]])
        draw(page, 6, small.views[6], square, "corrosion")
        with page.expect_download() as download:
            page.click("#save")
        download.value.save_as(first / "review.csv")
    return first


@pytest.fixture(scope="module")
def second(reviewed, small):
    """With a fifth more photos and a scale, from a cold start."""
    add_photos(reviewed, small, LATER)
    (reviewed / "gcp_list.txt").write_text(control_points(small))
    shutil.rmtree(reviewed / "work")
    survey = {"photos": "photos", "labels": "labels", "review": "review.csv", "title": SCRIPT}
    survey["scale"], survey["about"] = {"control_points": "gcp_list.txt"}, {FORMULA: NOTE}
    survey["elements"] = {name: {"boxes": [(box + SITE).tolist()]} for name, box in BOXES.items()}
    saved, config = (reviewed / "review.csv").read_bytes(), {"surveys": {"a": survey}}
    run = run_project(reviewed, config, "exports")
    assert run.returncode == 0, run.stdout
    assert (reviewed / "review.csv").read_bytes() == saved
    results = shutil.copytree(reviewed / "results/surveys/a", reviewed / "second")
    rows = {int(row["id"]): row for row in read_table(results / "defects.csv")}
    lines = {each.id: each.polylines for each in read_listed(results, 1)}
    return SimpleNamespace(folder=reviewed, config=config, results=results, rows=rows, lines=lines)


def typed(row):
    """A row of defects.csv, without what keeps a spreadsheet from reading it as a formula."""
    return {
        name: float(cell) if name in DECIMALS else cell.removeprefix("'").removeprefix("./")
        for name, cell in row.items()
        if cell
    }


def test_the_decisions_find_their_defects_again(second, small):
    rows = second.rows
    assert [row["review"] for row in rows.values()] == [
        "accepted",
        "rejected",
        "",
        "reclassified",
        "",
        "",
        "added",
        "added",
    ]
    place = np.array([float(rows[2][axis]) for axis in "xyz"]) - SITE
    assert KDTree(resampled(small.scene.defects[-2].polylines, 0.001)).query(place)[0] < 0.005
    assert (rows[2]["note"], rows[2]["reviewer"], rows[2]["condition"]) == (
        f"'{NOTE}",
        f"'{FORMULA}",
        "",
    )
    assert abs(datetime.now().astimezone() - datetime.fromisoformat(rows[2]["reviewed"])).days == 0
    assert (rows[1]["condition"], rows[3]["condition"], rows[4]["class"]) == (
        "CS1",
        "CS4",
        "spalling",
    )
    assert (rows[1]["element"], rows[3]["element"]) == (f"'{FORMULA}", SCRIPT)
    cracks = [
        row for row in read_table(second.results / "quantities.csv") if row["class"] == "crack"
    ]
    counted = float(rows[1]["length_m"]) + float(rows[7]["length_m"])
    assert sum(float(row["length_m"]) for row in cracks) == pytest.approx(counted, abs=1e-3)
    assert "o 2\n" in (second.results / "rejected.obj").read_text()
    assert 2 not in second.lines


def test_what_was_drawn_is_placed_and_measured(second, small):
    true = small.scene.defects[-1]
    gaps = KDTree(resampled(true.polylines, 2e-4)).query(np.concatenate(second.lines[7]) - SITE)[0]
    assert np.median(gaps) < 0.001
    crack, stain = typed(second.rows[7]), typed(second.rows[8])
    assert crack["length_m"] == pytest.approx(distances_along(true.polylines[0])[-1], rel=0.06)
    assert crack["mean_width_mm"] == pytest.approx(true.widths_mm[0].mean(), abs=0.15)
    assert stain["area_m2"] == pytest.approx(0.008, rel=0.05)
    cloud = laspy.read(second.results / "cloud.laz")
    labels = {n: set(cloud["label"][np.array(cloud["defect"]) == n]) for n in (2, 4, 7, 8)}
    assert labels == {2: {0}, 4: {2}, 7: {1}, 8: {3}}


def test_the_page_sorts_filters_and_is_linked_to_its_view(second):
    def listed():
        return page.locator("#defects tbody tr:visible td:first-child").all_inner_texts()

    with opened(second.results / "report.html") as page:
        assert page.inner_text("h1") == SCRIPT
        page.wait_for_selector("#view[data-ready]")
        page.click("#defects th:has-text('Length')")
        assert listed()[:3] == ["1", "2", "7"]
        page.select_option("#filters [name=element]", SCRIPT)
        page.select_option("#filters [name=kind]", "corrosion")
        assert listed() == ["5", "8"]
        page.wait_for_function("view.data.length === 2")
        page.click("#defect-8")
        page.wait_for_function("view.layout.scene.annotations[0].text === '8'")
        page.evaluate("choose(5)")  # the view stays on the other
        page.wait_for_function("view.layout.scene.annotations[0].text === '5'")
        page.hover("#view")
        page.wait_for_function("pointed")
        page.click("#view")
        page.wait_for_selector("#defect-8[aria-selected]")
        assert page.locator("#sheet .overlay path").first.is_visible()
        page.uncheck("#sheet .lines")
        assert not page.locator("#sheet .overlay path").first.is_visible()
        page.check("#show-coverage")
        page.check("#show-cameras")
        page.wait_for_function("view.data.length === 3 && legend.textContent.includes('shows')")
        with page.expect_download() as download:
            page.click("#save")
        again = download.value.path().read_text("utf-8-sig")
    before = (second.folder / "review.csv").read_text("utf-8-sig")
    old, new = ([r[:9] for r in csv.reader(t.splitlines()) if r[7]] for t in (before, again))
    assert new == old


def test_the_workbook(second):
    book = openpyxl.load_workbook(second.results / "defects.xlsx")
    head, *rows = book["Defects"].values
    assert {"Length (m)", "Area (m²)", "x (m)"} <= set(head)
    for cells, row in zip(rows, second.rows.values(), strict=True):
        found = {name: cell for name, cell in zip(row, cells, strict=True) if cell is not None}
        wanted = typed(row)
        if row["reviewed"]:
            wanted["reviewed"] = datetime.fromisoformat(row["reviewed"]).replace(tzinfo=None)
        assert found == wanted
    assert not any(c.data_type == "f" for sheet in book for row in sheet for c in row)
    assert book["Widths"].max_row == len(read_table(second.results / "widths.csv")) + 1


def test_the_geopackage(second):
    path, found = second.results / "defects.gpkg", {}
    assert read_info(path, "defects")["crs"] == "EPSG:25832"
    for layer in ("defects", "rejected"):
        meta, _, shapes, columns = raw.read(path, layer)
        for shape, *cells in zip(shapes, *columns, strict=True):
            row = {
                n: c for n, c in zip(meta["fields"], cells, strict=True) if c is not None and c == c
            }
            found[row["id"]] = row
            assert (layer == "rejected") == (row["id"] == 2)
            if layer == "defects":
                vertices = shapely.get_coordinates(shapely.from_wkb(shape), include_z=True)
                np.testing.assert_allclose(
                    vertices, np.concatenate(second.lines[row["id"]]), 0, 1e-6
                )
    assert found == {number: typed(row) for number, row in second.rows.items()}


@pytest.mark.parametrize("which", ["first", "second"])
def test_the_building_model_is_valid(second, which):
    logger = ifcopenshell.validate.json_logger()
    ifcopenshell.validate.validate(
        str(second.folder / which / "defects.ifc"), logger, which == "second"
    )
    assert not logger.statements


def test_the_building_model(second):
    model = ifcopenshell.open(second.results / "defects.ifc")
    (conversion,), settings = model.by_type("IfcMapConversion"), ifcopenshell.geom.settings()
    assert (model.schema, conversion.TargetCRS.Name) == ("IFC4X3", "EPSG:25832")
    origin = [conversion.Eastings, conversion.Northings, conversion.OrthogonalHeight]
    features = {int(each.Tag): each for each in model.by_type("IfcSurfaceFeature")}
    assert {n for n, each in features.items() if each.PredefinedType == "DEFECT"} == set(
        second.lines
    )
    for number, lines in second.lines.items():
        feature, row = features[number], typed(second.rows[number])
        own = ifcopenshell.util.element.get_pset(feature, "Fissura_Defect")
        found = [own.get(name) for name in ("Class", "Condition", "Length", "Area")]
        assert found == [row.get(name) for name in ("class", "condition", "length_m", "area_m2")]
        assert 1000 * own.get("MaxWidth", 0) == pytest.approx(row.get("max_width_mm", 0))
        assert feature.AdheresToElement[0].RelatingElement.Name == row["element"]
        shape = ifcopenshell.geom.create_shape(settings, feature)
        body = np.reshape(shape.geometry.verts, (-1, 3)) + origin
        assert KDTree(np.concatenate(lines)).query(body)[0].max() < 0.004


def test_the_drawing_and_its_maps_are_true_to_size(second):
    document = ezdxf.readfile(second.results / "defects.dxf")
    assert not document.audit().has_errors
    assert document.units == ezdxf.units.M
    spatial, flat, layers = {}, {}, {}
    for line in document.modelspace().query("POLYLINE LWPOLYLINE"):
        if line.has_xdata("FISSURA"):
            is_flat, number = line.dxftype() == "LWPOLYLINE", line.get_xdata("FISSURA")[0].value
            points = np.array(list(line.get_points("xy") if is_flat else line.points()))
            (flat if is_flat else spatial).setdefault(number, []).append(points)
            layers.setdefault(number, set()).add(line.dxf.layer)
    assert (layers[2], layers[8]) == ({"3D_REJECTED"}, {"3D_CORROSION", "MAP_CORROSION"})
    assert "MAP_CRACK_1_TO_2_MM" in layers[1]
    for number, lines in second.lines.items():
        assert KDTree(np.concatenate(spatial[number])).query(np.concatenate(lines))[0].max() < 1e-5
    for number in (1, 7):
        length = sum(distances_along(line)[-1] for line in flat[number])
        assert length == pytest.approx(float(second.rows[number]["length_m"]), rel=0.02)
    sides = []
    for image in document.modelspace().query("IMAGE"):
        grey = read_photo(second.results / image.image_def.dxf.filename, grey=True)
        texel = np.array([image.dxf.u_pixel.x, image.dxf.v_pixel.y])
        for corners in aruco.detectMarkers(grey)[0]:
            sides += np.linalg.norm(
                (corners[0] - np.roll(corners[0], 1, 0)) * texel, axis=1
            ).tolist()
    assert len(sides) >= 12
    assert 1000 * np.median(sides) == pytest.approx(MARKER_MM, rel=0.02)


def test_the_pdf(second):
    pages = list(pypdfium2.PdfDocument(second.results / "report.pdf"))
    texts = [
        re.sub(r"\s+", " ", page.get_textpage().get_text_range().replace("\u200b", ""))
        for page in pages
    ]
    assert SCRIPT in texts[0] and NOTE in texts[0]
    for number, row in second.rows.items():
        title = f"{row['class'].replace('_', ' ').capitalize()} {number} "
        sheets = [text for text in texts if text.startswith(title)]
        assert len(sheets) == (number != 2)
        shown = re.search(r"(?:Length|Area) ([\d.]+) m", sheets[0] if sheets else "Area 0 m")[1]
        assert number == 2 or float(shown) == pytest.approx(
            float(row["length_m"] or row["area_m2"]), abs=6e-4
        )
    # A marker on a map, as it comes out of the printer.
    sides = []
    for page, text in zip(pages, texts, strict=True):
        if text.startswith("Map "):
            scale, printed = int(re.search(r"1:(\d+) if", text)[1]), page.render(scale=4).to_numpy()
            for corners in aruco.detectMarkers(printed)[0]:
                pixels = np.linalg.norm(corners[0] - np.roll(corners[0], 1, 0), axis=1)
                sides += (pixels / 4 / 72 * 25.4 * scale).tolist()
    assert np.median(sides) == pytest.approx(MARKER_MM, rel=0.02)


def test_without_a_scale_no_export_has_a_size(first):
    features = ifcopenshell.open(first / "first/defects.ifc").by_type("IfcSurfaceFeature")
    assert len(features) == 6 and not any(feature.Representation for feature in features)
    assert ezdxf.readfile(first / "first/defects.dxf").units == 0
    assert read_info(first / "first/defects.gpkg", "defects")["crs"] is None
    pages = pypdfium2.PdfDocument(first / "first/report.pdf")
    assert "Not to a known scale" in "".join(page.get_textpage().get_text_range() for page in pages)


def test_snakemakes_own_report_offers_the_results(second):
    run = run_project(second.folder, second.config, "--report", "all.html")
    assert run.returncode == 0, run.stdout
    assert "defects.csv" in (second.folder / "all.html").read_text()


def test_a_review_reruns_nothing_upstream_and_leaves_no_old_export(second):
    path = second.folder / "review.csv"
    with path.open("a") as file:
        file.write('20,crack,rejected,,,,lost,Ada,4.1.2027,gone.jpg,,,"LINESTRING (0 0, 9 9)"\n')
    run = run_project(second.folder, second.config)
    assert run.returncode == 0, run.stdout
    assert planned_rules(run) == {"write_register", "write_cloud", "write_report"}
    results = second.folder / "results/surveys/a"
    assert not any((results / name).exists() for name in (*EXPORTS, "maps"))
    assert "Its photo is not among the oriented ones" in (results / "report.html").read_text()
