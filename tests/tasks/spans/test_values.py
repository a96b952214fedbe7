import json
import re
from itertools import permutations

import numpy as np
import pytest

import goldbench as gb

RATES = {"precision": "precision", "recall": "recall", "f1": "f1-score"}


@pytest.mark.parametrize(
    ("mode", "flags"), [("conlleval_mode", ()), ("strict_iob2", ("--scheme", "iob2"))]
)
def test_reference_chunks(cli, reference, mode, flags):
    expected = json.loads((reference / "spans" / "expected.json").read_text())[mode]["values"]
    metrics = [f"--metric={rate}{how}" for rate in RATES for how in ("", "_macro", "_weighted")]
    result = cli("score", reference / "spans" / "output.txt", *flags, *metrics, "--json").json
    assert len(result["estimates"]) == 9 + 3 * 6
    for one in result["estimates"]:
        rate, _, how = one["metric"].partition("_")
        theirs = expected[one["class"] or f"{how or 'micro'} avg"][RATES[rate]]
        # seqeval writes 0 for the one rate that is undefined.
        undefined = (mode, one["class"], rate) == ("strict_iob2", "ADJP", "precision")
        assert one["value"] == (None if undefined else pytest.approx(theirs, abs=1e-11)), one


def test_conllevals_published_counts(reference):
    expected = json.loads((reference / "spans" / "expected.json").read_text())["published"][
        "values"
    ]
    report = gb.score(data=reference / "spans" / "output.txt")
    (counts,) = report.tables["outcomes"]
    assert counts["found"] == expected["correct"]
    assert counts["found"] + counts["missed"] == expected["gold_phrases"]
    assert counts["found"] + counts["spurious"] == expected["found"]
    assert round(100 * report["token_accuracy"].value, 2) == expected["accuracy_pct"]


def test_a_span_that_opens_with_an_inside_tag(cases):
    case = cases["span-starts-with-inside-tag"]
    report = gb.score(**case["input"], task="spans", scheme=case["options"]["scheme"])
    assert {metric: report[metric].value for metric in case["expect"]} == pytest.approx(
        case["expect"]
    )
    lenient = gb.score(**case["input"], task="spans")
    assert lenient["f1"].value == 1
    assert "span-opens-inside" in [finding.code for finding in lenient.findings]


@pytest.mark.parametrize(
    ("scheme", "prefixes", "pattern"),
    [
        ("iob2", "BI", r"B(.)(?:I\1)*"),
        ("conlleval", "BI", r"[BI](.)(?:I\1)*"),
        ("conlleval", "BIES", r"[SE].|[BI](.)(?:I\1)*(?:E\1)?"),
    ],
)
def test_tags_agree_with_the_schemes_grammar(scheme, prefixes, pattern):
    rng = np.random.default_rng(0)
    tags = ["O", *(f"{prefix}-{kind}" for prefix in prefixes for kind in "xy")]
    gold = [rng.choice(tags, rng.integers(1, 9)).tolist() for _ in range(400)]
    answers = [[rng.choice(tags) if rng.random() < 0.3 else tag for tag in own] for own in gold]

    def spans(sentences):
        texts = ["".join(tag.replace("-", "").ljust(2) for tag in own) for own in sentences]
        return {
            (row, *match.span(), match[0][1])
            for row, text in enumerate(texts)
            for match in re.finditer(pattern, text)
        }

    a, b = spans(gold), spans(answers)
    counts = {"found": len(a & b), "missed": len(a - b), "spurious": len(b - a)}
    report = gb.score(gold, answers, scheme=scheme)
    assert report.tables["outcomes"] == [{"system": "model", **counts}]


@pytest.mark.parametrize("match", ["exact", "overlap"])
def test_offsets_are_paired_as_well_as_any_pairing_could(match):
    rng = np.random.default_rng(1)

    def document():
        return [
            (int(s), int(s + rng.integers(1, 4)), "xy"[rng.integers(2)])
            for s in rng.integers(4, size=4)
        ]

    def meet(a, b):
        return a == b if match == "exact" else a[2] == b[2] and a[0] < b[1] and b[0] < a[1]

    gold, answers = ([document() for _ in range(150)] for _ in range(2))
    best = sum(
        max(sum(map(meet, own, order)) for order in permutations(other))
        for own, other in zip(gold, answers, strict=True)
    )
    report = gb.score(gold, answers, match=match)
    assert report["precision"].value == report["recall"].value == pytest.approx(best / 600)


def test_one_long_span_finds_only_one_of_those_it_covers():
    report = gb.score([["B-PER", "O", "B-PER"]], [["B-PER", "I-PER", "I-PER"]], match="overlap")
    assert (report["precision"].value, report["recall"].value) == (1, 0.5)


def test_nothing_predicted():
    for gold, answers in (([["B-PER"]], [["O"]]), ([[(0, 3, "PER")]], [[]])):
        for match in ("exact", "overlap"):
            report = gb.score(gold, answers, match=match)
            assert np.isnan(report["precision"].value) and report["precision"].note
            assert report["recall"].value == report["f1"].value == 0


def test_compare_slices_and_worst_errors():
    gold = [["B-PER", "O", "B-LOC"]] * 40
    old = [["B-PER", "O", "O" if row % 2 else "B-LOC"] for row in range(40)]
    report = gb.compare(gold, {"old": old, "new": gold}, by={"odd": np.arange(40) % 2})
    assert (report.comparisons[0].metric, report.comparisons[0].verdict) == ("f1", "better")
    sliced = [
        e.value for e in report.estimates if e.slice and (e.system, e.metric) == ("old", "recall")
    ]
    assert sliced == [1, 0.5]
    assert report["recall", "old", "LOC"].value == 0.5
    assert report.tables["worst"][0]["missed"] == "LOC 2-3"


def test_a_metric_of_ones_own_gets_each_items_spans():
    def found(y_true, y_pred):
        seen.append((list(y_true), list(y_pred)))
        return [len({*a} & {*b}) for a, b in zip(y_true, y_pred, strict=True)]

    seen, metric = [], gb.metric(found, best="high")
    gold, answers = [["B-A", "I-A", "B-B"], ["O"]], [["B-A", "I-A", "O"], ["B-B"]]
    assert gb.score(gold, answers, metrics=metric)["found"].value == 0.5
    assert seen[0] == ([[(0, 2, "A"), (2, 3, "B")], []], [[(0, 2, "A")], [(0, 1, "B")]])
