"""An answer changes its own row, and no other byte."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keras_cbp import InputError
from keras_cbp.labelling import sheets

pytestmark = pytest.mark.once
NAMES = st.text(st.sampled_from("ab ,;|\"'=-+@é<"), min_size=1).map(str.strip).filter(bool)


def test_a_spreadsheets_file_keeps_its_form(tmp_path):
    def table(header_end, row):
        lines = ["\ufeffWeek 3", f"No;Label;Path;Note{header_end}", '1;rust;a.png;"two\nlines"', ""]
        return "\r\n".join([*lines, row, "=A3; 007;mine.png"]).encode()

    file = tmp_path / "audit.csv"
    file.write_bytes(table("", '-3;;b.png;"two\nmore"'))
    sheets.write(file, "b.png", label="x;y", new_class="=z")
    assert file.read_bytes() == table(";new_class", '-3;"x;y";b.png;"two\nmore";\'=z') + b"\r\n"
    assert sheets.read(file)["b.png"]["new_class"] == "=z"
    sheets.remove_label(file, "a.png")
    assert list(sheets.read(file)["a.png"].values()) == ["1", "", "a.png", "two\nlines"]


@given(st.lists(st.tuples(NAMES, NAMES), min_size=1, max_size=5))
def test_what_is_written_is_read_and_can_be_taken_back(tmp_path_factory, answers):
    file = tmp_path_factory.mktemp("sheet") / "answers.csv"
    for path, label in answers:
        sheets.write(file, path, label=label)
    assert {path: row["label"] for path, row in sheets.read(file).items()} == dict(answers)
    for path in dict(answers):
        sheets.remove_label(file, path)
    assert not file.exists()


def test_a_table_without_the_two_columns_is_left_alone(tmp_path):
    (file := tmp_path / "audit.csv").write_text("image,healthy,rust\na.png,0,1\n")
    with pytest.raises(InputError, match="headed 'path'"):
        sheets.write(file, "a.png", label="rust")
    assert file.read_text() == "image,healthy,rust\na.png,0,1\n"
