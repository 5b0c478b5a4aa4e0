from pathlib import Path

import pytest
from helpers import write_classes
from hypothesis import given
from hypothesis import strategies as st

from keras_cbp import InputError
from keras_cbp.data.reading import domains, tables
from keras_cbp.data.reading.label_files import read_labels

pytestmark = pytest.mark.once
A, B = "Real World/Alarm Clock/0_0.png", "Real World/Drill/0_1.png"
EXPECTED = {A: "Alarm Clock", B: "Drill"}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("labels")
    write_classes(root / "Real World", ["Alarm Clock", "Drill"], 1)
    write_classes(root, ["images"], 2, suffix="jpg")
    (root / "lists").mkdir()
    return root


def labels(root, name, text):
    (root / name).write_bytes(text.encode())
    found = domains.list_images(str(root / name), "source").labels
    return {Path(path).relative_to(root).as_posix(): label for path, label in found.items()}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("l.txt", f"{A} 16\n{B} 0\n"),
        ("l.txt", f"\ufeff{A}\t0\r\n\r\n{B}  1"),
        ("l.txt", f"{A} Alarm Clock\n{B} Drill\n"),
        ("l.txt", f"{A}\tAlarm Clock\t3\t2\t30\t31\n{B}\tDrill\t0\t1\t9\t12\n"),
        ("l.txt", f"{A} Alarm Clock 3 2 30 31\n{B} Drill 0 1 9.5 12\n"),
        ("l.txt", f'"{A}","Alarm Clock",\n{B};Drill;0.9\n'),
        ("l.csv", f'path,label,notes\n{A},Alarm Clock,"dark,\nwet, old"\n{B},Drill,5" long\n'),
        ("l.csv", f"annotator,choice,id,image\n1,Alarm Clock,7,{A}\n1,Drill,8,{B}\n"),
        ("lists/l.txt", f"{A} 0\n{B} 1\n"),
        ("l.txt", f"/home/ann/data/{A} 0\n/home/ann/data/{B} 1\n".replace("l W", "l_W")),
        ("l.txt", f"C:/data/{A} 0\nC:/data/{B} 1\n".replace("/", "\\")),
        ("l.csv", f"path,label\n{A},Alarm Clock\n{B},Drill\n"),
        ("l.csv", f"{A},Alarm Clock\n{B},Drill\n"),
        (
            "l.csv",
            f"\ufeffsep=;\r\nClass;Notes;File Name\r\n;;\r\nAlarm Clock;a,b;{A}\r\nDrill ;;{B}\r\n",
        ),
        ("l.csv", f'My photos,\n\npath,label\n"{A}","Alarm Clock"\n{B}, Drill,\n'),
        ("l.csv", f"image_id,Drill,Alarm Clock\n{A},0,1\n{B},1.0,0.0\n"),
        ("l.csv", f"```\nid,Drill,Alarm Clock,Notes\n{A},0e+00,1e+00,ok\n{B},1,0,\n```\n"),
        ("l.tsv", f"path\tlabel\n{A}\tAlarm Clock\n{B}\tDrill\n"),
    ],
)
def test_forms(root, name, text):
    assert labels(root, name, text) == EXPECTED


def test_ids_without_folder_or_suffix(root):
    text = "image_id,healthy,rust\n0_0,0,1\n1_0,1,0\n"
    assert labels(root, "train.csv", text) == {
        "images/0_0.jpg": "rust",
        "images/1_0.jpg": "healthy",
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"path,a,b\n{A},1,1\n", "line 2: a and b are both marked"),
        (f"path,kind\n{A},drill\n", "Head the column of classes 'label'"),
        (f"path,label\n{A},x\n{A},y\n", "line 3: .* both 'x' and 'y'"),
        (f"path,label\n{A},x,y\n", "line 2: more cells"),
        (f"path,label,label\n{A},x,y\n", "two columns"),
        ("path,label\nnowhere.png,x\n", "were not found"),
        (f'path,label,notes\n{A},x,"odd\n{B},y\n', "line 2: a quotation mark"),
        ('id;label;notes\n0_0;x;"odd\n1_0;y;5"\n', "line 2: a quotation mark"),
        (f'path,label,notes\n{A},x,"odd\n{B},y\n{B},y,5"\n', "line 2: a quotation mark"),
        pytest.param(f'path,label\n{A},"x\n' + f"{B},y\n" * 9999, "line 2: a quot", id="long"),
        ("one,two\n1,2\n", "no column of images"),
    ],
)
def test_ambiguity_is_named(root, text, message):
    with pytest.raises(InputError, match=message):
        labels(root, "bad.csv", text)


@pytest.mark.parametrize(
    "rest", [" 0 1 0", "\t3\tcat", "\tcat\ttrain", ",640,480", " 1,2,3,4,0 5,6"]
)
def test_further_columns_of_a_list_are_refused(root, rest):
    with pytest.raises(InputError, match="line 1: several columns"):
        labels(root, "bad.txt", f"{A}{rest}\n")


@pytest.mark.parametrize(
    ("file", "start", "found"),
    [
        ("data/lab/l.txt", "", True),
        ("data/lab.txt", "", True),
        ("data/lists/deep/l.txt", "lab/", True),
        ("data/lists/l.txt", "/home/ann/sets/lab/", True),
        ("data/lab/l.txt", "D:/ann/photos/", True),
        ("data/lab/l.txt", "{root}/before/lab/", True),
        ("data/lab/l.txt", "field/", False),
        ("data/lab/l.txt", "{root}/data/field/", False),
        ("data/lab/lists/l.txt", "/home/ann/field/images/", False),
        ("data/field.txt", "", False),
        ("elsewhere/l.txt", "/home/ann/field/", False),
    ],
)
def test_moved_images_never_borrow_from_another_domain(tmp_path, monkeypatch, file, start, found):
    lab = write_classes(tmp_path / "data" / "lab", "ab", 1)
    monkeypatch.chdir(lab)
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    start = start.format(root=tmp_path)
    (tmp_path / file).write_text(f"{start}a/0_0.png a\n{start}b/0_1.png b\n")
    if found:
        assert list(read_labels(tmp_path / file)) == sorted(map(str, lab.glob("?/*.png")))
    else:
        with pytest.raises(InputError, match="were not found"):
            read_labels(tmp_path / file)


def test_another_encoding_is_named(root):
    (root / "wide.csv").write_text(f"path,label\n{A},é\n", encoding="utf-16")
    with pytest.raises(InputError, match="UTF-8"):
        read_labels(root / "wide.csv")


@given(
    st.sampled_from(["f.csv", "f.txt"]),
    st.lists(
        st.sampled_from(
            [A, B, "path", "label", "1", "0", ",", ";", '"', " ", "\n", "\r", "\0", "/", ".."]
        ),
        max_size=14,
    ),
)
def test_any_text_is_read_or_refused_clearly(root, name, pieces):
    (root / name).write_bytes("".join(pieces).encode())
    try:
        assert read_labels(root / name)
    except InputError as error:
        assert name in str(error)


@given(st.text("ab=+-@',;\"é ", min_size=1).map(str.strip).filter(bool))
def test_written_text_reads_back_and_is_no_formula(root, text):
    tables.write_rows(root / "out.csv", ["path", "label"], [["x", text]])
    assert tables.read_rows(root / "out.csv", lambda cells: cells[0] == "path")[1][1] == ["x", text]
    assert (root / "out.csv").read_text("utf-8").splitlines()[1][2:].lstrip('"')[:1] not in tuple(
        "=+-@"
    ) or text[0] == '"'
