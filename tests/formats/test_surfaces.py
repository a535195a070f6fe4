import laspy
import numpy as np
import open3d as o3d
import pytest

from fissura.errors import InputError
from fissura.formats.cloud import write_cloud
from fissura.formats.surfaces import read_declared, read_surface
from fissura.frame import Frame
from fissura.synthetic.points import labelled

SITE = np.random.default_rng(0).normal([4e5, 5.6e6, 90], 1, (400, 3))


@pytest.mark.parametrize("as_text", [False, True])
def test_a_ply_cloud_keeps_site_coordinates_and_normals(tmp_path, as_text):
    header = (
        f"ply\nformat {'ascii' if as_text else 'binary_little_endian'} 1.0\nelement vertex 400\n"
    )
    header += (
        "".join(f"property double {n}\n" for n in ("x", "y", "z", "nx", "ny", "nz"))
        + "end_header\n"
    )
    rows = np.c_[SITE, np.tile([0, 1, 0], (400, 1))]
    with (tmp_path / "a.PLY").open("wb") as file:
        file.write(header.encode())
        np.savetxt(file, rows) if as_text else file.write(rows.tobytes())
    given = read_surface(tmp_path / "a.PLY")
    np.testing.assert_array_equal(np.c_[given.points, given.normals], rows)
    assert given.triangles is None


def test_an_obj_mesh_with_quads_textures_and_site_coordinates(tmp_path):
    *four, fifth = ("v {:.6f} {:.6f} {:.6f}\n".format(*point) for point in SITE[:5])
    faces = f"vt 0 0\nf -4/1 -3/1 -2/1 -1/1\no second\n{fifth}f 3 4 5\n"
    (tmp_path / "a.obj").write_text("mtllib missing.mtl\n" + "".join(four) + faces)
    given = read_surface(tmp_path / "a.obj")
    corners = np.linalg.norm(given.points[given.triangles][:, :, None] - SITE[:5], axis=3)
    assert corners.min(2).max() < 1e-5
    assert sorted(sorted(face) for face in corners.argmin(2).tolist()) == [
        [0, 1, 2],
        [0, 2, 3],
        [2, 3, 4],
    ]


def test_the_written_cloud_keeps_a_tenth_of_a_millimetre(tmp_path):
    colours = np.random.default_rng(1).integers(0, 256, (400, 3), np.uint8)
    write_cloud(
        tmp_path / "a.laz",
        labelled(SITE[:300], [(2, SITE[300:])], 1),
        colours,
        [],
        Frame(),
        lambda rows: {},
    )
    data = laspy.read(tmp_path / "a.laz")
    assert np.abs(data.xyz - SITE).max() < 1e-5
    np.testing.assert_array_equal(np.c_[data.red, data.green, data.blue] >> 8, colours)
    assert data["label"].tolist() == [0] * 300 + [2] * 100


def test_real_ply_files_agree_with_open3d(data):
    for path in [
        *(data / "formats/ply/sceaux").glob("*.ply"),
        data / "formats/colmap/detecto_rigs_frames/scene2.ply",
    ]:
        expected = np.asarray(o3d.io.read_point_cloud(str(path)).points)
        np.testing.assert_allclose(read_surface(path).points, expected, rtol=1e-6)


@pytest.mark.parametrize(
    "name", ["fullwave.laz", "append-bug.laz", "autzen_geo_proj.las", "simple.copc.laz"]
)
def test_real_las_files_fill_their_declared_bounds(data, name):
    path = data / "formats/las/laspy" / name
    with laspy.open(path) as file:
        np.testing.assert_allclose(
            read_surface(path).points.max(0), file.header.maxs, rtol=0, atol=0.02
        )


@pytest.mark.parametrize("share", [0, 0.02, 0.6])
@pytest.mark.parametrize(
    "name",
    [
        "ply/sceaux/Example.ply",
        "ply/sceaux/Example_colors.ply",
        "las/laspy/plane.laz",
        "las/laspy/autzen_geo_proj.las",
    ],
)
def test_a_truncated_file_is_named(data, tmp_path, name, share):
    content, path = (data / "formats" / name).read_bytes(), tmp_path / f"cut{name[-4:]}"
    path.write_bytes(content[: int(share * len(content))])
    with pytest.raises(InputError, match=path.name):
        read_surface(path)


@pytest.mark.parametrize(
    ("name", "metres"),
    [
        ("fullwave.laz", (1, 1)),
        ("plane.laz", (1, 1)),
        ("autzen_geo_proj.las", (0.3048, 0.3048)),
        ("1_4_w_evlr.laz", (1200 / 3937, 1200 / 3937)),
        ("simple.copc.laz", (1, 1200 / 3937)),
    ],
)
def test_real_las_files_declare_their_units(data, name, metres):
    assert read_declared(data / "formats/las/laspy" / name).metres == pytest.approx(metres)


def test_real_e57_and_text_clouds(data):
    bunny = read_surface(data / "formats/e57/libe57format/bunnyInt32.e57").points
    assert len(bunny) == 30571 and np.ptp(bunny, axis=0).max() == pytest.approx(0.155, abs=0.005)
    assert len(read_surface(data / "formats/e57/pye57/translationWithoutRotation.e57").points) == 4
    agisoft, other = (
        read_surface(data / f"formats/xyz/trimesh/points_{n}.xyz").points
        for n in ("agisoft", "cloudcompare")
    )
    assert agisoft[0].tolist() == [665187.522077, 5648349.895035, 241.767693]
    np.testing.assert_array_equal(agisoft[:50], other[:50])


@pytest.mark.parametrize(
    "text",
    [
        "3\n1.5 2 3 9\n4 5.25 6 9\n7 8 9 9\n",
        "\ufeffPier 4\r\nX;Y;Z\r\n1,5;2;3\r\n\r\n4;5,25;6\r\n7;8;9\r\n",
        "//X,Y,Z\n1.5,2,3,0\n4,5.25,6,0\n7,8,9,0",
        "1,5\t2\t3\n4\t5,25\t6\n7\t8\t9\n",
    ],
)
def test_text_clouds_read_alike_however_they_are_saved(tmp_path, text):
    (tmp_path / "a.XYZ").write_text(text, "utf-8")
    assert read_surface(tmp_path / "a.XYZ").points.tolist() == [
        [1.5, 2, 3],
        [4, 5.25, 6],
        [7, 8, 9],
    ]


@pytest.mark.parametrize("share", [0, 0.3, 0.99])
def test_a_truncated_e57_is_named(data, tmp_path, share):
    whole = (data / "formats/e57/libe57format/bunnyInt32.e57").read_bytes()
    (tmp_path / "a.e57").write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(InputError, match=r"^[^\n]*a\.e57 cannot be read[^\n]*$"):
        read_surface(tmp_path / "a.e57")
