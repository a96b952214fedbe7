"""Each format as its own writers use it, and rows read against lines seen."""

import csv
import decimal
import json
import os
import random
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather

import goldbench as gb
from goldbench.io.formats.tables import read_table


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(name, text):
    Path(name).write_bytes(text.encode())
    return name


def rows_of(table):
    columns = (table.column(name).texts() for name in table.names)
    return [list(row) for row in zip(*columns, strict=True)]


def codes(found):
    return {one.code: one.severity for one in found.findings}


STRAY = [
    ['"It was fine', "1", "1"],
    ["dull", "0", "1"],
    ["bad", "0", "1"],
    ['he said so"', "1", "0"],
    ["ok", "1", "1"],
    ["no", "0", "0"],
]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (1, 2, 0)])
@pytest.mark.parametrize(("separator", "severity"), [("\t", "info"), (",", "warning")])
def test_stray_quotes_swallow_no_rows(separator, severity, order, ending):
    lines = [[row[at] for at in order] for row in [["sentence", "label", "prediction"], *STRAY]]
    name = saved("a.csv", "".join(separator.join(row) + ending for row in lines))
    table = read_table(name)
    assert rows_of(table) == lines[1:]
    assert [table.column("label").place(row).line for row in range(6)] == [2, 3, 4, 5, 6, 7]
    assert codes(table) == {"quotes-as-text": severity}
    assert gb.score(data=name, metrics="accuracy")["accuracy"].value == 0.5


def test_stray_quotes_in_different_columns_of_a_tsv_are_text():
    rows = [['"a', "b", "1"], ["c", 'd"', "0"], ["e", "f", "1"]]
    text = "one\ttwo\tlabel\n" + "".join("\t".join(row) + "\n" for row in rows)
    assert rows_of(read_table(saved("a.tsv", text))) == rows


@pytest.mark.parametrize("separator", [",", "\t"])
def test_cells_that_do_span_lines_are_left_alone(separator):
    draw = random.Random(0)
    words = ["so", "it", "went", "1", "20", "3,000", "said,", "\tx", '"well"', "\n", "\n", ",\n"]
    for _ in range(150):
        texts = [" ".join(["a", *draw.choices(words, k=draw.randint(1, 6)), "z"]) for _ in range(8)]
        rows = [[text, draw.choice("01")] for text in texts]
        with Path("a.csv").open("w", newline="") as file:
            csv.writer(file, delimiter=separator).writerows([["text", "label"], *rows])
        table = read_table("a.csv")
        assert (rows_of(table), table.findings) == (rows, ())


def test_a_blank_last_line_is_an_answer_only_where_one_is_lacking():
    gold = saved("ref.txt", "it is cold\nsit down\ngood night\nthank you\n\n")
    short = saved("short.txt", "it is cold\nsit down\ngood night\n\n\n\n")
    report = gb.score(data=short, gold=gold, task="text", missing="wrong")
    assert (report.to_dict()["rows"], report["success_rate"].value) == (4, 0.75)
    with pytest.raises(gb.InputError, match="line 4"):
        gb.score(data=short, gold=gold, task="text")
    with pytest.raises(gb.InputError, match="has 4 rows"):
        gb.score(data=saved("cut.txt", "it is cold\nsit down\n\n"), gold=gold, task="text")


@pytest.mark.parametrize("mark", [",", ";", " |"])
def test_sentences_that_all_hold_a_separator_are_lines(mark):
    gold = [f"{word}{mark} you." for word in ["Hello", "Yes", "No", "Well", "Bye"]]
    files = {
        "gold": saved("gold.txt", "\n".join(gold)),
        "data": saved("new.txt", "\n".join([*gold[:4], f"So{mark} long{mark} all."])),
    }
    report = gb.score(**files, task="text", metrics="exact_match")
    assert (report.to_dict()["rows"], report["exact_match"].value) == (5, 0.8)


def test_a_txt_whose_columns_are_named_is_still_a_table():
    name = saved("a.txt", "wanted,said\nyes,yes\nno,maybe\n")
    report = gb.score(data=name, truth="wanted", prediction="said", task="text")
    assert report["success_rate"].value == 0.5


def test_rows_may_all_stop_short_of_spare_columns():
    table = read_table(saved("a.csv", "item,label,Approve,Reject\n1,a\n2,b,x\n3,a\n"))
    assert rows_of(table) == [["1", "a", None, None], ["2", "b", "x", None], ["3", "a", None, None]]
    for text in ("a,b,c,d\n1,2,3\n4,5,6\n7,8\n", "id,truth,prediction\n1,1\n0,1\n"):
        with pytest.raises(gb.InputError, match="is missing after"):
            read_table(saved("a.csv", text))


ARFF = "@relation r\n@attribute truth {a,b} % {c}\n@attribute prediction {a b}\n@data\n"


@pytest.mark.parametrize(
    "rows",
    [
        "a,a\n'a',b\n",
        "a,a%checked, {2}\na,b % it's b\n",
        "a\ta\na\t'b'\n",
        "a a\na ,  b\n",
        "{}\n{1 b}%sparse\n",
    ],
)
def test_arff_rows_as_weka_reads_them(rows):
    table = read_table(saved("a.arff", ARFF + rows))
    assert (rows_of(table), table.findings) == ([["a", "a"], ["a", "b"]], ())


def test_arff_values_that_other_writers_leave_unquoted():
    head = "@relation r\n@attribute city {New York,'O\\'Hare'}\n@attribute cut {5%,10%}\n@data\n"
    table = read_table(saved("a.arff", head + "New York,5%\n'O\\'Hare',10%\n,?\n"))
    assert rows_of(table) == [["New York", "5%"], ["O'Hare", "10%"], [None, None]]


def test_arff_instance_weights_weight_the_rows_and_are_no_feature():
    name = saved("a.arff", ARFF + "a,a,{3}\na,b\n{0 b, 1 b}, {0.5}\nb a {0.5} % note\n")
    assert gb.score(data=name, metrics="accuracy")["accuracy"].value == pytest.approx(3.5 / 5)
    assert read_table(name).names == ("truth", "prediction")


@pytest.mark.parametrize("row", ["a,c", "a c", "{1 c}"])
def test_an_undeclared_arff_value_is_refused(row):
    with pytest.raises(gb.InputError, match='line 6: column "prediction" holds "c"'):
        read_table(saved("a.arff", f"{ARFF}a,a\n{row}\n"))


def test_nominal_numbers_are_classes(cli):
    declared = ",".join(map(str, range(100)))
    head = f"@relation r\n@attribute x numeric\n@attribute truth {{{declared}}}\n@data\n"
    name = saved("a.arff", head + "".join(f"{n % 100},{n % 100}\n" for n in range(300)))
    assert (
        gb.score(data=name, prediction="x", intervals=False).to_dict()["task"] == "classification"
    )
    assert cli("init", name, "-o", "a.toml").status == 0
    assert tomllib.loads(Path("a.toml").read_text())["data"]["task"] == "classification"


ANSWERS = {"truth": [0, 1] * 4, "prediction": [0, 1] * 2 + [1] * 4}
ODD = {
    "zoned": pa.array([1_600_000_000_000_000] * 8, pa.timestamp("us", "-03:30")),
    "wide": pa.array([decimal.Decimal("1.5")] * 8, pa.decimal256(50, 2)),
    "json": pa.array(["{}"] * 8, pa.json_()),
}


@pytest.mark.parametrize(
    ("write", "stream"),
    [(pq.write_table, False), (pq.write_table, True), (feather.write_feather, False)],
)
def test_a_column_that_nobody_uses_stops_no_file(write, stream):
    write(pa.table(ANSWERS | ODD), "a.data")
    assert gb.score(data="a.data", metrics="accuracy", stream=stream)["accuracy"].value == 0.75
    table = read_table("a.data")
    assert table.column("zoned").texts()[0] == ODD["zoned"][0].as_py().isoformat(" ")
    assert table.column("json").texts()[0] == "{}"
    with pytest.raises(gb.InputError, match='column "wide" cannot be read'):
        gb.score(data="a.data", by="wide")


def test_an_offset_zone_in_the_first_file_that_a_process_reads():
    pq.write_table(pa.table(ANSWERS | {"zoned": ODD["zoned"]}), "a.parquet")
    fresh = {name: value for name, value in os.environ.items() if not name.startswith("POLARS")}
    command = [sys.executable, "-m", "goldbench", "score", "a.parquet"]
    done = subprocess.run(command, capture_output=True, text=True, env=fresh, check=False)
    assert (done.returncode, done.stderr) == (0, "") and "accuracy 0.75" in done.stdout


def test_an_unreadable_weight_is_not_passed_over():
    pq.write_table(pa.table(ANSWERS | {"sample_weight": ODD["wide"]}), "a.parquet")
    with pytest.raises(gb.InputError, match='column "sample_weight" cannot be read'):
        gb.score(data="a.parquet")


@pytest.mark.parametrize("frequency", ["Y", "Q", "Q-MAR", "M", "D"])
def test_periods_have_pandas_names(frequency):
    periods = pd.period_range("1969-12-30", periods=4, freq=frequency)
    pd.DataFrame({"at": [*periods, pd.NaT]}).to_parquet("a.parquet")
    assert read_table("a.parquet").column("at").texts() == [*map(str, periods), None]


@pytest.mark.parametrize("answers", [[True, False], [True, "Paris"]])
def test_a_json_boolean_is_the_text_that_was_written(answers):
    records = [{"truth": json.dumps(one).strip('"'), "prediction": one} for one in answers]
    name = saved("a.jsonl", "\n".join(map(json.dumps, records)))
    assert gb.score(data=name, task="text", metrics="exact_match")["exact_match"].value == 1


def test_a_float32_score_reaches_the_threshold_of_its_own_name():
    def recall(scores, threshold):
        report = gb.score([1, 0], score=scores, threshold=threshold, metrics="recall")
        return report["recall"].value

    assert recall(np.float32([0.7, 0.1]), 0.7) == 1
    assert recall([0.69999999, 0.1], 0.7) == recall([0.5, 0.1], 0.5 + 1e-12) == 0
    scores = np.float32([[0.7, 0.1], [0.2, 0.7]])
    labels = {"task": "multilabel", "classes": [0, 1], "threshold": 0.7, "metrics": "f1_micro"}
    assert gb.score(np.eye(2), probabilities=scores, **labels)["f1_micro"].value == 1


class Tensor:
    """Refuses NumPy as PyTorch's do, while it has gradients or is in bfloat16."""

    def __init__(self, values, dtype="torch.bfloat16", gradients=True):
        self.values, self.dtype, self.gradients = np.asarray(values), dtype, gradients
        self.shape, self.ndim = self.values.shape, self.values.ndim

    def __len__(self):
        return len(self.values)

    def __array__(self, dtype=None, copy=None):
        if self.gradients or self.dtype == "torch.bfloat16":
            raise (RuntimeError if self.gradients else TypeError)("not like this")
        return self.values

    def detach(self):
        return Tensor(self.values, self.dtype, gradients=False)

    def float(self):
        return Tensor(self.values, "torch.float32", self.gradients)


def test_tensors_as_a_training_loop_holds_them():
    truth, scores = [0, 1, 1, 0], [0.25, 0.75, 0.125, 0.5]
    matrix = Tensor(np.column_stack([1 - np.array(scores), scores]))
    for given in (
        {"score": Tensor(scores)},
        {"score": [Tensor(one) for one in scores]},
        {"probabilities": matrix, "classes": [0, 1]},
    ):
        assert gb.score(truth, **given, metrics="roc_auc")["roc_auc"].value == 0.5


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        *[(one, "5", False) for one in (".5", "-.5", "\u20135", "-$5", "$-5", "(-5)")],
        *[(one, "35", False) for one in ("3,5", "3-5", "3/5", "3:5", "3^5", "3\u20135")],
        *[(one, "<5", False) for one in ("5", ">5", "<=5", "< -5")],
        ("<= 0.05", "\u2264.05", True),
        ("1e-5", "1e5", False),
        ("1.2.3", "1.23", False),
        ("1-2-3", "1-23", False),
        ("x=-2", "x=2", False),
        (".5", "0.5", True),
        ("1,234,567.5", "$1234567.5.", True),
        ("1914-1918", "1914\u20131918", True),
        ("-5", "\u22125", True),
        ("COVID-19", "covid19", True),
        ("the 5-year plan", "5year plan", True),
    ],
)
def test_normalising_keeps_what_a_number_means(one, other, alike):
    report = gb.score([one], [other], task="text", metrics="normalised_match", intervals=False)
    assert report["normalised_match"].value == alike
