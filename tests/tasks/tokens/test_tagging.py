"""Each form of tags gives the same tokens, and a faulty one says where."""

import json

import numpy as np
import polars as pl
import pytest

import goldbench as gb

GOLD = [["DET", "NOUN", "#"], ["proper noun"], ["[X]", "NOUN"], ["DET", ",", "NOUN", "NOUN"]]
SAID = [["DET", "VERB", "#"], ["proper noun"], ["NOUN", "NOUN"], ["DET", ",", "NOUN", "DET"]]
IDS = ["a", "b", "c", "d"]
PADDED = np.array([[0, 1, 2, -100], [1, 1, -100, -100], [2, 0, 1, 1], [0, 2, 2, -100]])
GUESSED = np.array([[0, 1, 1, 0], [1, 1, 0, 0], [2, 0, 1, 0], [0, 2, 2, 2]])


class Tensor:
    def __init__(self, values):
        self.values = np.asarray(values)

    def __array__(self, dtype=None, copy=None):
        return self.values

    def __len__(self):
        return len(self.values)


def accuracy(*sides, **keywords):
    report = gb.score(*sides, task="tagging", metrics="accuracy", **keywords)
    return report["accuracy"].value, report.to_dict()["rows"]


@pytest.mark.parametrize(
    "form", [np.array, Tensor, np.ndarray.tolist, list, pl.Series, lambda a: list(map(Tensor, a))]
)
def test_arrays_tensors_and_lists(form):
    assert accuracy(form(PADDED), form(GUESSED), ignore=-100) == (10 / 12, 4)


def test_npy_files_and_a_negative_label_as_a_flag(cli, tmp_path):
    np.save(gold := tmp_path / "gold.npy", PADDED)
    np.save(said := tmp_path / "said.npy", GUESSED)
    flags = ("--task", "tagging", "--ignore", "-100", "--ignore", "2", "--json")
    assert cli("score", said, "--gold", gold, *flags).json["estimates"][0]["value"] == 7 / 8


@pytest.mark.parametrize("ending", ["jsonl", "parquet", "csv"])
def test_list_columns_are_paired_by_id(ending, tmp_path):
    for name, frame in {
        "gold": pl.DataFrame({"id": IDS, "tags": GOLD}),
        "said": pl.DataFrame({"id": IDS, "tags": SAID}).reverse(),
    }.items():
        if ending == "csv":
            frame = frame.with_columns(tags=pl.Series(map(json.dumps, frame["tags"].to_list())))
        getattr(frame, f"write_{ending.replace('jsonl', 'ndjson')}")(tmp_path / f"{name}.{ending}")
    files = {"gold": tmp_path / f"gold.{ending}", "data": tmp_path / f"said.{ending}"}
    assert accuracy(**files) == (0.7, 4)


def test_ragged_lists_and_a_row_for_each_token():
    assert accuracy(GOLD, SAID) == (0.7, 4)
    gold, said = zip(IDS, GOLD, strict=True), zip(IDS[::-1], SAID[::-1], strict=True)
    assert accuracy(dict(gold), dict(said)) == (0.7, 4)
    frame = pl.DataFrame({"sentence": IDS, "truth": GOLD, "prediction": SAID})
    assert accuracy(data=frame.explode("truth", "prediction")) == (0.7, 4)


def test_unequal_lengths_name_the_sentence():
    with pytest.raises(gb.InputError, match=r'2 tokens in the gold and 1 in model \(sentence "c"'):
        accuracy(GOLD, [*SAID[:2], ["NOUN"], SAID[3]], id=IDS)
    with pytest.raises(gb.InputError, match=r"0 in model \(sentence 4"):
        accuracy(GOLD, SAID[:3])


@pytest.mark.parametrize("form", [np.array, list, np.ndarray.tolist])
@pytest.mark.parametrize("scores", [np.eye(3)[GUESSED], GUESSED / 3])
def test_scores_are_no_tags(form, scores):
    with pytest.raises(gb.InputError, match="argmax"):
        accuracy(PADDED, form(scores))


def test_a_missing_tag_is_refused_dropped_or_wrong():
    gold, said = [["a", "b"], ["a", "pad"]], [["a", None], ["a", None]]
    with pytest.raises(gb.InputError, match=r"sentence 1 has no tag \(1 such"):
        accuracy(gold, said, ignore="pad")
    assert accuracy(gold, said, ignore="pad", missing="drop") == (1, 2)
    assert accuracy(gold, said, ignore="pad", missing="wrong") == (2 / 3, 2)
    assert accuracy(np.ma.masked_equal(PADDED, -100), GUESSED, missing="drop") == (10 / 12, 4)


def test_an_ignored_label_in_another_case_is_named():
    findings = gb.score(GOLD, SAID, task="tagging", ignore="det").findings
    assert 'ignore="DET"' in next(f.remedy for f in findings if f.code == "ignored-label-absent")


def test_batches_may_differ_in_width_and_hold_empty_sentences():
    seen = gb.Accumulator(task="tagging", ignore=-100)
    seen.update(PADDED[:2, :3], GUESSED[:2, :3]).update(PADDED[2:], GUESSED[2:])
    seen.update([[0], [], [1]], [[0], [], [0]])
    assert seen.report()["accuracy"].value == 11 / 14


@pytest.mark.parametrize(
    ("gold", "said", "expected"), [(GOLD, SAID, 0.7), (PADDED, GUESSED, 10 / 12)]
)
def test_a_benchmark_needs_no_ids(gold, said, expected):
    systems = {"function": lambda X: said, "stored": {"predictions": said}}
    report = gb.benchmark(systems, IDS, gold, task="tagging", ignore=-100, jobs=1)
    values = [one.value for one in report.estimates if one.metric == "accuracy"]
    assert values == [expected] * 2, report


@pytest.mark.parametrize("opening", ["", "word truth guess\n", "# newdoc one two\n# id = 1\n"])
@pytest.mark.parametrize("space", [" ", "\t"])
def test_conll_with_any_tags(opening, space, tmp_path):
    tokens = "The DT DT\n# # #\n#tag NN VB\n\nword NN NN\n( ( SYM\n"
    head = opening if opening.startswith("#") else opening.replace(" ", space)
    (tmp_path / "tagged.txt").write_text(head + tokens.replace(" ", space))
    assert accuracy(data=tmp_path / "tagged.txt") == (3 / 5, 2)


def test_conllu_gives_parts_of_speech_of_its_words(tmp_path):
    for name, last in (("gold", "DET"), ("said", "PRON")):
        lines = (("1-2", "du", "_"), ("1", "de", "ADP"), ("2", "le", last))
        text = "".join(f"{at}\t{word}\t_\t{tag}" + "\t_" * 6 + "\n" for at, word, tag in lines)
        (tmp_path / f"{name}.conllu").write_text(f"# text = du\n{text}\n" * 2)
    assert accuracy(gold=tmp_path / "gold.conllu", data=tmp_path / "said.conllu") == (0.5, 2)
    with pytest.raises(gb.InputError, match="one set of tags"):
        accuracy(data=tmp_path / "said.conllu")
