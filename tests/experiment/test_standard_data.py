"""`sklearn:` and `openml:`. OpenML is played by a stand-in behind scikit-learn's real fetcher."""

import hashlib
import io
import json
from urllib.error import URLError

import numpy as np
import pytest
from sklearn.datasets import _openml, load_wine
from sklearn.tree import DecisionTreeClassifier

import goldbench as gb
from goldbench.io.formats import datasets

ARFF = b"""@relation tiny
@attribute size numeric
@attribute grade {1,2}
@attribute class {good,bad}
@data
1.5,2,good
?,1,bad
3,?,bad
"""


class Reply(io.BytesIO):
    def info(self):
        return {}


def stand_in(arff=ARFF, targets=("class",), ignored=(), **described):
    attributes = [line.split()[1] for line in arff.decode().splitlines() if "@attribute" in line]
    features = [
        {"index": str(index), "name": name, "is_target": str(name in targets).lower()}
        | {"is_ignore": str(name in ignored).lower(), "is_row_identifier": "false"}
        for index, name in enumerate(attributes)
    ]
    description = {"id": "7", "name": "tiny", "status": "active", "format": "ARFF"}
    description |= {"md5_checksum": hashlib.md5(arff).hexdigest(), **described}
    description["url"] = "http://127.0.0.1/data/v1/download/7"
    pages = {
        "json/data/7": {"data_set_description": description},
        "features/7": {"data_features": {"feature": features}},
    }

    def answer(request):
        page = next((page for end, page in pages.items() if request.full_url.endswith(end)), None)
        return Reply(arff if page is None else json.dumps(page).encode())

    return answer


def offline(request):
    raise URLError("no route")


@pytest.fixture(autouse=True)
def no_network(monkeypatch, tmp_path):
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
    monkeypatch.setattr(_openml, "urlopen", offline)
    monkeypatch.setattr(_openml.time, "sleep", lambda seconds: None)


def test_openml_is_fetched_once_and_keeps_its_categories(monkeypatch):
    for network in (stand_in(), offline):
        monkeypatch.setattr(_openml, "urlopen", network)
        table, target = datasets.read_standard("openml:7")
        assert target == "class"
        assert table.features(["size", "grade", "class"]).rows() == [
            (1.5, "2", "good"),
            (None, "1", "bad"),
            (3.0, None, "bad"),
        ]


def read(monkeypatch, *arff, **described):
    monkeypatch.setattr(_openml, "urlopen", stand_in(*arff, **described))
    return datasets.read_standard("openml:7")


def test_what_a_sparse_row_leaves_out_is_the_first_class(monkeypatch):
    arff = ARFF.partition(b"@data")[0] + b"@data\n{0 2}\n{0 1, 2 bad}\n{}\n"
    table, target = read(monkeypatch, arff, format="Sparse_ARFF")
    assert table.features(["size", target]).rows() == [(2, "good"), (1, "bad"), (0, "good")]


def test_no_target_is_a_feature(monkeypatch):
    table, target = read(monkeypatch, targets=("grade", "class"))
    assert (table.names, target) == (("size",), None)
    assert table.column("class").texts() == ["good", "bad", "bad"]
    assert table.take(np.array([1])).column("grade").texts() == ["1"]


def test_a_date_is_text_and_an_ignored_column_is_left_out(monkeypatch):
    arff = b"""@relation r\n@attribute at date "yyyy-MM-dd HH:mm"\n@attribute note string
@attribute class {a,b}\n@data\n"2020-01-31 10:00",x,a\n"""
    table, _ = read(monkeypatch, arff, ignored=["note"])
    assert table.features(table.names).rows() == [("2020-01-31 10:00", "a")]


def test_an_inactive_version_gets_a_warning_in_the_result(monkeypatch):
    rows = b"".join(b"%d,1,%s\n" % (n, b"good" if n % 2 else b"bad") for n in range(20))
    read(monkeypatch, ARFF + rows, status="deactivated")
    found = gb.benchmark({"tree": DecisionTreeClassifier()}, "openml:7", folds=2).findings
    assert any(one.severity == "warning" and "inactive" in one.message for one in found)


def test_a_file_with_another_checksum_is_refused(monkeypatch):
    with pytest.raises(gb.InputError, match="checksum"):
        read(monkeypatch, md5_checksum="0")


def test_offline_the_error_says_what_to_do():
    with pytest.raises(gb.InputError, match="once while online"):
        gb.split("openml:31")


def test_shipped_data_is_scikit_learns():
    table, target = datasets.read_standard("sklearn:wine")
    assert table.column(target).numbers().tolist() == load_wine().target.tolist()
    assert table.column("alcohol").numbers().tolist() == load_wine().data[:, 0].tolist()
    with pytest.raises(gb.InputError, match='Did you mean "iris"'):
        gb.split("sklearn:irises")
