import pytest

from fissura.errors import InputError
from fissura.formats.tables import as_path_cell, read_positions


@pytest.mark.parametrize(
    "text",
    [
        "photo,x,y,z\na b.jpg,1.5,-2,5600000.25\n",
        "\ufeffPhoto;X;Y;Z\r\na b.jpg;1,5;-2;5600000,25\r\n;;;\r\n",
        "Pier 4, north\n\nz\tphoto\tnote\tx\ty\n\n5600000.25\ta b.jpg\tok\t1.5\t-2\n",
        '# photo, x, y, z\n"a b.jpg", "1,5", -2.0, 5.60000025e6\n',
    ],
)
def test_positions_read_alike_however_they_are_typed(tmp_path, text):
    (tmp_path / "p.csv").write_bytes(text.encode())
    assert read_positions(tmp_path / "p.csv") == {"a b.jpg": [1.5, -2, 5600000.25]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a.jpg,1,2,3\n", "no line that names the columns"),
        (b"photo,x,y,z\na.jpg,1,5,2,5,3,5\n", "line 2: 7 cells"),
        (b"photo;x;y;z\na.jpg;1.234,5;2;3\n", "line 2: '1.234,5'"),
        (b"photo,x,y,z\na.jpg,nan,2,3\n", "line 2: 'nan'"),
        (b"photo,x,y,z\na.jpg,1,2,3\na.jpg,1,2,4\n", "line 3: a second position"),
        ("photo,x,y,z\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(tmp_path, content, message):
    (tmp_path / "p.csv").write_bytes(content)
    with pytest.raises(InputError, match=rf"p\.csv.*{message}"):
        read_positions(tmp_path / "p.csv")


def test_a_photo_name_never_becomes_a_formula():
    assert [as_path_cell(n) for n in ("=1+1.jpg", "a.jpg")] == ["./=1+1.jpg", "a.jpg"]
