import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keras_cbp import InputError
from keras_cbp.data.reading.attributes import read_attributes

pytestmark = pytest.mark.once


def read(folder, text):
    (folder / "a.csv").write_bytes(text.encode())
    classes, table = read_attributes(folder / "a.csv")
    return classes.names, table


@pytest.mark.parametrize(
    "text",
    [
        "class,fur,legs\ncat,0.5,4\nhen,-1e-1,2\n",
        "fur,class,legs\n0.5,cat,4\n-0.1,hen,2",
        "cat,0.5,4\nhen,-.1,2",
        "class,0,1\ncat,0.5,4\nhen,-0.1,2\n",
        ",0,1\ncat,0.5,4\nhen,-0.1,2\n",
        "\ufeffAnimals;;\r\nname;fur;legs\r\n;;\r\ncat;0,5;4;\r\nhen;-0,1;2;\r\n",
    ],
)
def test_forms(tmp_path, text):
    names, table = read(tmp_path, text)
    assert names == ["cat", "hen"] and np.allclose(table, [[0.5, 4], [-0.1, 2]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cat,1,2\nhen,1\ndog,1,2\n", "line 2: 'hen' has 1 attributes"),
        ("class,a,b\ncat,,\nhen,1,2\ndog,1,2\n", "'cat' has 0 attributes"),
        ("cat,1,2\nhen,1,many\n", "'hen' has 'many'"),
        ("cat,1,2\nCat,1,3\n", "'Cat' is not a new class"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@given(st.text('ab12.,;e-\n"', max_size=30))
def test_any_text_is_read_or_refused_clearly(tmp_path_factory, text):
    try:
        names, table = read(tmp_path_factory.getbasetemp(), text)
        assert len(names) == len(table) and np.isfinite(table).all()
    except InputError as error:
        assert "a.csv" in str(error)
