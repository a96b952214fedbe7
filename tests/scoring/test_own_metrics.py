from functools import partial

import numpy as np
import pytest
from sklearn import metrics as sk

import goldbench as gb

rng = np.random.default_rng(0)
TRUTH = rng.choice(["bad", "good"], 150)
SCORE = np.clip(rng.normal(0.35, 0.2, 150) + 0.3 * (TRUTH == "bad"), 0.01, 0.99)
CALLS = np.where(SCORE >= 0.5, "bad", "good")


@gb.metric(best="high", range=(0, 1))
def right(y_true, y_pred):
    return y_true == y_pred


@gb.metric(best="high", range=(0, 1), form="tally")
def found(c):
    return c.tp / (c.tp + c.fn)


@pytest.mark.parametrize(
    ("own", "built_in"),
    [(right, "accuracy"), (found, "recall"), (sk.f1_score, "f1"), (sk.roc_auc_score, "roc_auc")],
)
def test_each_form_matches_its_built_in_twin(own, built_in):
    ours, theirs = gb.score(
        TRUTH, CALLS, score=SCORE, positive="bad", metrics=[own, built_in]
    ).estimates
    assert ours.value == pytest.approx(theirs.value)
    assert [ours.low, ours.high] == pytest.approx([theirs.low, theirs.high], abs=0.025)


def test_a_loss_is_seen_to_be_better_when_lower():
    truth = rng.normal(size=60)
    systems = {"near": truth + rng.normal(0, 0.1, 60), "far": truth + rng.normal(size=60)}
    report = gb.compare(truth, systems, metrics=lambda gold, guess: np.abs(gold - guess).max())
    assert report.comparisons[0].verdict == "worse"
    assert report.findings[0].code == "metric-direction-inferred"


def test_weights_are_passed_on_or_refused():
    weight, jaccard = rng.random(150), partial(sk.jaccard_score, average="macro")
    report = gb.score(TRUTH, CALLS, weight=weight, metrics=jaccard, intervals=False)
    assert report["jaccard_score"].value == pytest.approx(
        jaccard(TRUTH, CALLS, sample_weight=weight)
    )
    with pytest.raises(gb.InputError, match="sample_weight"):
        gb.score(TRUTH, CALLS, weight=weight, metrics=lambda a, b: np.mean(a == b))


def test_a_metric_in_a_file_gets_slices_and_a_failing_one_is_named(tmp_path, cli):
    (tmp_path / "mine.py").write_text(
        "def hits(a, b):\n    return float((a == b).mean())\ndef broken(a, b):\n    return 1 / 0\n"
    )
    rows = "".join(
        f"{t},{p},{'xy'[i % 2]}\n" for i, (t, p) in enumerate(zip(TRUTH, CALLS, strict=True))
    )
    (tmp_path / "p.csv").write_text("truth,prediction,part\n" + rows)
    done = cli(
        "score", tmp_path / "p.csv", "-m", f"{tmp_path}/mine.py:hits", "--by", "part", "--json"
    )
    _, x, _ = done.json["estimates"]
    assert x["low"] < x["value"] == (TRUTH == CALLS)[::2].mean() < x["high"]
    failed = cli("score", tmp_path / "p.csv", "-m", f"{tmp_path}/mine.py:broken")
    assert failed.status == 2 and "broken failed: ZeroDivisionError" in failed.err
