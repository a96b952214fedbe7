import json

import pandas as pd
import polars as pl
import pytest

import goldbench as gb

BOTH = "Ann B-PER B-PER\nLee I-PER I-PER\nleft O O\n\n# O O\nOslo B-LOC B-PER\n\nBo B-PER B-PER\n"
SENTENCES = [[line.split() for line in block.splitlines()] for block in BOTH.split("\n\n")]
COUNTS = {"found": 2, "missed": 1, "spurious": 1}


def conll(*fields):
    blocks = ("\n".join(" ".join(t[at] for at in fields) for t in own) for own in SENTENCES)
    return "\n\n".join(blocks)


def lines(records):
    return "\n".join(map(json.dumps, records))


def lists(at):
    return [{"id": f"s{row}", "tags": [t[at] for t in own]} for row, own in enumerate(SENTENCES)]


TOKENS = "sentence,word,truth,prediction\n" + "\n".join(
    ",".join([f"s{9 - row}", *token]) for row, own in enumerate(SENTENCES) for token in own
)
OFFSETS = "doc_id,start,end,label\na,0,7,PER\nb,2,6,{}\nc,0,2,PER\n"
NESTED = [{"id": "c", "spans": [[0, 2, "PER"]]}, {"id": "a", "spans": [[0, 7, "PER"]]}]
NESTED += [{"id": "b", "spans": [[2, 6, "PER"]]}]
FORMS = {
    "conlleval": {"a.txt": BOTH},
    "windows": {"a.txt": "\ufeff" + BOTH.replace("\n", " \r\n")},
    "marked": {"a.conll": "-DOCSTART- -X- O O\n\n# text = Ann Lee\n" + BOTH + "\n\n"},
    "tabs": {"a.tsv": BOTH.replace(" ", "\t").replace("Oslo", "New York")},
    "header": {"a.tsv": ("word gold predicted\n" + BOTH).replace(" ", "\t")},
    "two files": {"a.txt": conll(0, 2), "gold.txt": conll(0, 1)},
    "bare tags": {"a.txt": conll(2), "gold.txt": conll(0, 1)},
    "lists": {"a.jsonl": lines(lists(2)[::-1]), "gold.jsonl": lines(lists(1))},
    "lists and conll": {"a.jsonl": lines(lists(2)), "gold.txt": conll(0, 1)},
    "offsets": {"a.csv": OFFSETS.format("PER"), "gold.csv": OFFSETS.format("LOC")},
}
NAMED_FORMS = {
    "tokens": {"a.csv": TOKENS},
    "nested": {"a.jsonl": lines(NESTED), "gold.csv": OFFSETS.format("LOC")},
}


@pytest.fixture
def scored(cli, tmp_path):
    def run(files, *flags):
        for name, text in files.items():
            (tmp_path / name).write_bytes(text.encode())
        first, *gold = (tmp_path / name for name in files)
        return cli("score", first, *(("--gold", *gold) if gold else ()), *flags)

    return run


@pytest.mark.parametrize("form", [*FORMS, *NAMED_FORMS])
def test_every_form_gives_the_same_counts(scored, form):
    flags = ("--task", "spans") * (form in NAMED_FORMS)
    result = scored((FORMS | NAMED_FORMS)[form], *flags, "-m", "f1", "--json").json
    assert (result["task"], result["rows"], result["findings"]) == ("spans", 3, [])
    assert result["tables"]["outcomes"]["rows"] == [{"system": "a", **COUNTS}]


def test_the_worst_errors_quote_the_words(scored):
    (worst,) = scored({"a.txt": BOTH}, "--json").json["tables"]["worst"]["rows"]
    assert (worst["id"], worst["missed"], worst["spurious"]) == ("2", 'LOC "Oslo"', 'PER "Oslo"')


@pytest.mark.parametrize(
    ("files", "flags", "words"),
    [
        ({"a.txt": BOTH.replace("left O O", "left O")}, (), "a.txt, line 3 has 2 fields"),
        ({"a.txt": BOTH.replace("left O O", "left O 0")}, (), 'line 3: column "3" holds "0"'),
        ({"a.txt": BOTH.replace("Bo B", "Bo S")}, ("--scheme", "iob2"), "line 8"),
        ({"a.txt": conll(0, 2).replace("left O\n", ""), "g.txt": conll(0, 1)}, (), "a.txt, line 1"),
        ({"a.txt": conll(0, 1)}, (), 'line 1: column "1" holds "Ann", which is not a tag'),
        ({"a.txt": BOTH}, ("--scheme", "bio"), '"conlleval", "iob2"'),
        ({"a.txt": BOTH}, ("--match", "token_f1"), '"exact", "overlap"'),
        (FORMS["offsets"], ("--scheme", "iob2"), "these are offsets"),
        (FORMS["offsets"] | {"a.csv": OFFSETS.format("PER\nb,4,4,PER")}, (), "a.csv, line 4"),
        (FORMS["offsets"] | {"a.csv": OFFSETS.format("PER\nb,1.5,4,PER")}, (), "not an offset"),
        ({"a.txt": conll(0, 2), "g.csv": OFFSETS.format("LOC")}, ("--task", "spans"), "one form"),
    ],
)
def test_bad_input(scored, files, flags, words):
    outcome = scored(files, *flags)
    assert outcome.status == 2
    assert words in " ".join(outcome.err.split())


def test_other_words_are_pointed_out(scored):
    files = {"a.txt": conll(0, 2).replace("Lee", "Li"), "gold.txt": conll(0, 1)}
    (finding,) = scored(files, "-m", "f1", "--json").json["findings"]
    assert finding["code"] == "tokens-differ" and "line 2" in finding["message"]


def test_compared_files_must_hold_the_same_gold(cli, tmp_path):
    a, b = tmp_path / "a.txt", tmp_path / "b.txt"
    a.write_text(BOTH)
    b.write_text(conll(0, 1, 1))
    assert cli("compare", a, b, "--json").json["comparisons"][0]["difference"] == pytest.approx(
        1 / 3
    )
    b.write_text(conll(0, 2, 2))
    assert "b.txt, line 6" in cli("compare", a, b).err


def test_sets_of_labels_are_not_taken_for_tags():
    assert gb.score([["A", "B"], ["O"]], [["B"], ["O"]]).to_dict()["task"] == "multilabel"


@pytest.mark.parametrize("library", [pd, pl])
def test_lists_of_tags_in_frames_are_not_taken_for_sets_of_labels(library):
    gold, answers = ([one["tags"] for one in lists(at)] for at in (1, 2))
    frame = library.DataFrame({"truth": gold, "prediction": answers})
    for report in (gb.score(data=frame), gb.score(frame["truth"], frame["prediction"])):
        assert report.tables["outcomes"] == [{"system": "model", **COUNTS}]


@pytest.mark.parametrize("tags", [["B-PER", None, "O"], '["B-PER", "", "O"]'])
def test_an_empty_tag_is_refused(tags):
    with pytest.raises(gb.InputError, match="a tag is empty"):
        gb.score([["B-PER", "O"]], [tags])


@pytest.mark.parametrize("separator", [" ", "\t"])
@pytest.mark.parametrize("comment", ["# text = plan B", "#text = B", "# plan B", "# on vitamin E"])
def test_a_comment_may_end_like_a_tag(tmp_path, comment, separator):
    text = BOTH.replace(" ", separator).replace("\n\n", f"\n\n{comment}\n")
    (tmp_path / "a.txt").write_text(f"{comment}\n{text}")
    report = gb.score(data=tmp_path / "a.txt")
    assert (report["f1"].value, report["token_accuracy"].value) == pytest.approx((2 / 3, 5 / 6))


def conllu(at, misc="SpaceAfter=No|NER={}"):
    def line(number, word, last="_"):
        return "\t".join([str(number), word, *"_______", last])

    def block(tokens):
        words = [
            line(
                n,
                f"{token[0]} x",
                "_" if token[at] == "O" and "=" in misc else misc.format(token[at]),
            )
            for n, token in enumerate(tokens, 1)
        ]
        return "\n".join(["# text = B", line("1-2", "both"), *words, line("1.1", "gap")])

    return "\n\n".join(map(block, SENTENCES)) + "\n\n"


@pytest.mark.parametrize("misc", ["SpaceAfter=No|NER={}", "name={}", "{}"])
def test_conllu(tmp_path, misc):
    files = {"gold": tmp_path / "gold.conllu", "data": tmp_path / "a.conllu"}
    for at, file in enumerate(files.values(), 1):
        file.write_text(conllu(at, misc))
    report = gb.score(**files)
    assert (report["f1"].value, report["token_accuracy"].value) == pytest.approx((2 / 3, 5 / 6))
    files["data"].write_text(conllu(2, "SpaceAfter=No"))
    with pytest.raises(gb.InputError, match="CoNLL-U with no tags"):
        gb.score(**files)
