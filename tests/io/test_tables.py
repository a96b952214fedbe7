import csv
import gzip
import io
import json
import random
import socket
import unicodedata

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import goldbench as gb
from goldbench.core.errors import InputError
from goldbench.io.formats import delimited
from goldbench.io.formats.hints import Hints
from goldbench.io.formats.tables import read_table
from goldbench.io.formats.text import read_text

CLEAN = "truth,score,count\ncafé,0.25,1200\nNA,0.5,8\nthé vert,0.125,25000\n"
ROWS = [["café", 0.25, 1200], ["NA", 0.5, 8], ["thé vert", 0.125, 25000]]
NAMES = ["truth", "score", "count"]
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
FRAME = pd.DataFrame(RECORDS)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="a.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def workbook(**sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def values(table):
    assert len(table.names) == 3
    labels = table.column("truth").labels()
    numbers = [table.column(name).numbers() for name in NAMES[1:]]
    return [list(row) for row in zip(np.array(labels.names)[labels.codes], *numbers, strict=True)]


SAME = {
    "clean.csv": CLEAN,
    "semicolons.csv": EUROPEAN,
    "thousands points.csv": EUROPEAN.replace("1200", "1.200").replace("25000", "25.000"),
    "thousands spaces.csv": EUROPEAN.replace("1200", "1\xa0200,0"),
    "thousands commas.csv": CLEAN.replace("1200", '"1,200"'),
    "percent.csv": CLEAN.replace("0.25", "25%").replace("0.125", "12.5 %"),
    "full width.csv": CLEAN.replace("0.25", "０．２５"),
    "exponents.csv": CLEAN.replace("0.25", "2.5e-01"),
    "tabs.tsv": CLEAN.replace(",", "\t"),
    "tabs.txt": CLEAN.replace(",", "\t"),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf16.csv": CLEAN.encode("utf-16"),
    "cp1252.csv": CLEAN.encode("cp1252"),
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "no last line end.csv": CLEAN.strip(),
    "title.csv": "Results, March\n\n" + EUROPEAN,
    "details.csv": "Exported,today,\nBy,script,\n,,\n" + CLEAN,
    "group names.csv": "gold,model,model\n" + CLEAN,
    "excel hint.csv": "sep=;\n" + EUROPEAN,
    "fence.csv": f"```csv\n{CLEAN}```\n",
    "empty rows.csv": CLEAN.replace("8\n", "8\n\n  \n,,\n") + "\n,,\n",
    "padded.csv": CLEAN.replace(",", " , "),
    "padded quotes.csv": CLEAN.replace("NA,0.5", '"NA" , "0.5"'),
    "no-break space.csv": CLEAN.replace(" ", "\xa0"),
    "header case.csv": CLEAN.replace("truth,score", "TRUTH ,Score"),
    "trailing separators.csv": CLEAN.replace("\n", ",\n"),
    "index.csv": FRAME.to_csv(),
    "r.txt": '"truth" "score" "count"\n'
    + "".join(f'"{n}" "{a}" {b} {c}\n' for n, (a, b, c) in enumerate(ROWS)),
    "decomposed.csv": unicodedata.normalize("NFD", CLEAN),
    "packed.CSV.GZ": gzip.compress(CLEAN.encode()),
    "[brackets].csv": CLEAN,
    "lines.jsonl": LINES,
    "windows.jsonl": (LINES.replace("\n", "\r\n") + "\r\n").encode("utf-16"),
    "array.json": json.dumps(RECORDS, indent=1),
    "wrapped.json": json.dumps({"model": "m", "results": RECORDS}),
    "lists.json": json.dumps(FRAME.to_dict("list")),
    "pandas.json": FRAME.to_json(),
    "split.json": FRAME.to_json(orient="split"),
    "a.parquet": FRAME.set_axis([7, 3, 5]).to_parquet(),
    "a.arrow": pl.DataFrame(RECORDS).write_ipc(None).getvalue(),
    "stream.arrow": pl.DataFrame(RECORDS).write_ipc_stream(None).getvalue(),
    "a.xlsx": workbook(data=[NAMES, *ROWS]),
    "notes.xlsx": workbook(notes=[["Read me"], ["first"]], data=[["Title"], [], NAMES, *ROWS]),
    "typed.xlsx": workbook(data=[NAMES, *(line.split(";") for line in EUROPEAN.splitlines()[1:])]),
    "a.arff": "% note\n@RELATION r\n@attribute truth {café,NA,'thé vert'}\n@attribute score real\n"
    "@attribute 'count' numeric\n@data\n{1 0.25, 2 1200}\nNA,0.5,8\n'thé vert', 0.125, 25000\n",
}


@pytest.mark.parametrize("name", SAME)
def test_same_as_the_clean_file(saved, name):
    assert values(read_table(saved(SAME[name], name))) == ROWS


@pytest.mark.parametrize(
    "source",
    [
        FRAME,
        pl.DataFrame(RECORDS),
        pl.LazyFrame(RECORDS),
        pl.DataFrame(RECORDS).to_arrow(),
        RECORDS,
        FRAME.to_dict("list"),
    ],
)
def test_tables_in_memory(source):
    assert values(read_table(source)) == ROWS


REFUSED = {
    "mixed.csv": (EUROPEAN.replace("0,5", "0.5"), 'line 3: column "score" holds "0.5".*mixes'),
    "doubtful.tsv": ("truth\tscore\na\t1,234\nb\t5\n", 'line 2: column "score" holds "1,234"'),
    "percent.csv": ("truth,score\na,5%\nb,20\n", 'line 3: column "score" holds "20"'),
    "totals.csv": (CLEAN + "Total,0.875,26208\n", 'line 5: column "truth" holds "Total".*totals'),
    "bare totals.csv": (CLEAN + ",,26208\n", 'line 5: column "count" holds "26208".*totals'),
    "units.csv": (CLEAN.replace("count\n", "count\n,%,kg\n"), 'line 2: column "score".*units'),
    "dashes.csv": (CLEAN.replace("count\n", "count\n,-,-\n"), 'line 2: column "score".*units'),
    "short.csv": (CLEAN.replace(",8", ""), 'line 3 has 2 cells.*"count" is missing'),
    "long.csv": (CLEAN.replace("0.5", "0,5"), 'line 3 has 4 cells.*"8"'),
    "twice.csv": (CLEAN + CLEAN, 'line 5: column "truth".*header is repeated'),
    "quote.csv": (CLEAN.replace("NA", '"NA'), "line 3 has a quote"),
    "word.csv": ('truth,score\n"a\nb",0.1\n\nc,n/a\n', 'line 5: column "score" holds "n/a"'),
    "same name.csv": ("truth,score,score\na,1,2\n", "columns 2 and 3 are both"),
    "no header.csv": ("0.5,0.25\n0.1,0.2\n", "no header"),
    "empty.csv": ("", "is empty"),
    "header.csv": ("truth,score\n", "no rows"),
    "cut.parquet": (SAME["a.parquet"][:-20], "truncated"),
    "cut.xlsx": (SAME["a.xlsx"][:-200], "workbook"),
    "cut.csv.gz": (SAME["packed.CSV.GZ"][:-9], "cut short"),
    "cut.jsonl": (LINES[:-9], "line 3.*not valid JSON"),
    "two.xlsx": (workbook(a=[NAMES, *ROWS], b=[NAMES, *ROWS]), "sheet="),
    "marks.xlsx": (workbook(a=[["truth", "score"], ["a", 1.234], ["b", "2,5"]]), "mixes"),
    "noise.csv": (bytes(range(128)) * 9, "not a table"),
    "deep.jsonl": ('{"a":' * 5000 + "1" + "}" * 5000, "limit is 64"),
    "wide.csv": ("c," * 100_001 + "c\n", "limit is 100,000"),
    "line.csv": ("truth,score\n" + "x" * (2**24 + 1), "line 2 is longer"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refused_with_its_place(saved, name):
    content, message = REFUSED[name]
    with pytest.raises(InputError, match=f"(?s){name}.*{message}"):
        read_table(saved(content, name)).column("score").numbers()


def test_rows_that_only_resemble_totals_or_units_are_data(saved):
    assert len(read_table(saved("truth,score\npoor,0.1\ngood,0.7\naverage,0.9\n"))) == 3
    assert len(read_table(saved("id,truth,score\nr1,a,error\nr2,b,0.7\nr3,b,0.9\n"))) == 3


@pytest.mark.parametrize(
    ("content", "name", "texts"),
    [
        ("cat\ndog\n\ncat\n\n", "a.txt", ["cat", "dog", None, "cat"]),
        ("label\ncat\ndog\n", "a.txt", ["cat", "dog"]),
        ("1\n0\n", "a.csv", ["1", "0"]),
        ("score\n0,5\n0,7\n", "a.csv", ["0,5", "0,7"]),
        ('Yes, he said.\n"No" is all\nfine\n', "a.txt", ["Yes, he said.", '"No" is all', "fine"]),
        ('id\ttext\n1\t"No" is "all"\n2\t5" nail\n', "a.tsv", ['"No" is "all"', '5" nail']),
        ('{"doc": {"answer": 8.0}}\n{"doc": {"answer": NaN}}\n', "a.jsonl", ["8", None]),
        (workbook(a=[["id", "truth"], [1, 8.0], [2, "NA"]]), "a.xlsx", ["8", "NA"]),
    ],
    ids=range(8),
)
def test_last_column_as_text(saved, content, name, texts):
    table = read_table(saved(content, name))
    assert list(table.column(table.names[-1]).texts()) == texts


def test_whole_numbers_as_numpy_and_european_pandas_write_them(saved):
    table = read_table(saved("a;b\n1.000000e+00;1,0\n0.000000e+00;0,0\n"))
    assert table.column("a").labels().names == table.column("b").labels().names == ("0", "1")


def test_taken_rows_keep_their_decimal_mark_and_lines(saved):
    column = read_table(saved("a\tb\n0.5\t2,5\n0.5\t1.234\n")).take(np.array([1])).column("b")
    assert column.numbers().tolist() == [1234]
    assert str(column.place(0)).endswith('line 3: column "b"')


def test_long_json_lines_with_a_late_field(saved):
    lines = LINES * 8000
    assert values(read_table(saved(lines, "a.jsonl"))) == ROWS * 8000
    late = read_table(saved(lines + '{"truth": "a", "score": 1, "weight": 2}\n', "a.jsonl"))
    assert late.column("weight").texts()[-1] == "2"


def test_features(saved):
    text = "age,city,kids\n1.5,NA,2\nNA,Oslo,?\n3,,NaN\n"
    features = read_table(saved(text)).features(["age", "city", "kids"])
    assert features.dtypes == [pl.Float64, pl.String, pl.Float64]
    assert features.rows() == [(1.5, "NA", 2), (None, "Oslo", None), (3, None, None)]


def test_parquet_folders_and_patterns(tmp_path):
    pl.DataFrame(RECORDS).write_parquet(tmp_path / "parts", partition_by="count")
    (tmp_path / "parts" / "_SUCCESS").touch()
    assert sorted(values(read_table(tmp_path / "parts"))) == sorted(ROWS)
    assert len(read_table(f"{tmp_path}/parts/*/*.parquet")) == 3


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode()))))
    assert read_text("-") == CLEAN
    assert values(read_table("-")) == ROWS


def test_an_address_is_not_fetched():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        for name in ("a.parquet", "*.parquet", "a.csv"):
            with pytest.raises(InputError, match="only local files"):
                read_table(f"http://127.0.0.1:{server.getsockname()[1]}/{name}")
        with pytest.raises(BlockingIOError):
            server.accept()


def test_options_and_choices_are_never_silent(saved):
    table = read_table(saved(("Title\n" + CLEAN).encode("cp1252")))
    assert [finding.code for finding in table.findings] == ["encoding", "title-rows-skipped"]
    russian = saved("truth,b\nда,1\n".encode("cp1251"))
    assert read_table(russian, Hints(encoding="cp1251")).column("truth").texts() == ["да"]
    assert (
        len(read_table(saved(workbook(a=[NAMES, *ROWS], b=[NAMES, ROWS[0]])), Hints(sheet="B")))
        == 1
    )
    with pytest.raises(InputError, match="no workbook"):
        read_table(saved(CLEAN), Hints(sheet="b"))
    with pytest.raises(InputError, match='Did you mean "score"'):
        table.column("scor")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_text_saved_on_windows(saved, encoding):
    assert read_text(saved('a = "café"\r\n'.encode(encoding), "b.toml")) == 'a = "café"\n'


@pytest.mark.parametrize("seed", [*range(80), 181])
def test_random_tables_in_every_dialect_read_back(saved, seed):
    draw = random.Random(seed)
    words = ["café", "NA", "None", 'say "hi"', "a,b", "a;b", "two\nlines", "007", "x|y", "Müller"]
    rows = [
        (draw.choice(words), draw.choice([None, *[draw.randint(-(10**8), 10**8) / 100] * 5]))
        for _ in range(draw.randint(1, 30))
    ]
    separator, comma, grouped = draw.choice(",;\t|"), draw.random() < 0.5, draw.random() < 0.5
    pad, index, form = draw.choice(["", " "]), draw.random() < 0.3, draw.choice(["NFC", "NFD"])
    encoding = draw.choice(["utf-8", "utf-8-sig", "utf-16"] + ["cp1252"] * (form == "NFC"))
    text = io.StringIO()
    writer = csv.writer(
        text,
        delimiter=separator,
        lineterminator=draw.choice(["\n", "\r\n"]),
        quoting=draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    )
    if draw.random() < 0.3:
        writer.writerows([["Monthly export"], []])
    names = draw.choice([["truth", "score"], ["Species", "Mass"]])
    writer.writerow([""] * index + names)
    for at, (word, number) in enumerate(rows):
        written = "" if number is None else format(number, ",.2f" if grouped else ".2f")
        written = written.translate(str.maketrans(",.", ".,")) if comma else written
        writer.writerow([at] * index + [pad + word + pad, pad + written])
        if draw.random() < 0.05:
            writer.writerow([])
    table = read_table(saved(unicodedata.normalize(form, text.getvalue()).encode(encoding)))
    assert table.names == tuple(names)
    assert list(table.column(names[0]).texts()) == [word for word, _ in rows]
    expected = np.array([number for _, number in rows], float)
    assert np.array_equal(table.column(names[1]).numbers(), expected, equal_nan=True)


@pytest.mark.parametrize(
    "ending",
    [
        "",
        "a,\n",
        "a,n/a\n",
        "a,inf\n",
        "\n",
        "a, 0.25\n",
        "c,25%\n",
        "truth,score\n",
        "Total,10\n",
        "a\n",
    ],
)
def test_the_short_cut_for_clean_files_changes_nothing(tmp_path, monkeypatch, ending):
    path = tmp_path / "rows.csv"
    path.write_text("truth,score\n" + "a,0.75\nb,2.5e-1\n" * 10 + ending)

    def outcome(least_bytes):
        monkeypatch.setattr(delimited, "_WORTH_TRYING_CLEAN", least_bytes)
        try:
            return gb.score(data=path, positive="a").to_dict()
        except gb.InputError as error:
            return str(error)

    assert outcome(0) == outcome(10**9)
