import numpy as np
import polars as pl
import pytest
from scipy import stats

from benchmarks.auditing import false_alarms
from goldbench.audits import two_samples
from tests.audits.planting import alarms, cancer, checked, found, real, shuffled, sides


def test_class_mix():
    training, test = sides()
    assert not checked("label shift", training, test).findings
    skewed = pl.concat([test.filter(label="malignant"), test.filter(label="benign").head(30)])
    finding = found(checked("label shift", training, skewed), "shift-class-mix")
    table = [
        [(one["label"] == c).sum() for c in ("benign", "malignant")] for one in (training, skewed)
    ]
    one_sided = stats.fisher_exact(table, alternative="greater").pvalue
    assert finding.severity == "warning"
    assert finding.evidence["p_value"] == pytest.approx(2 * one_sided, rel=1e-6, abs=0)


def test_a_shifted_target():
    training, test = sides(real("diabetes"))
    assert alarms(checked("label shift", training, test.filter(pl.col("label") > 120))) == [
        "shift-target"
    ]


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x + 0.6 * x.std(),
        lambda x: x.median() + 4 * (x - x.median()),
        lambda x: pl.when(pl.int_range(pl.len()) % 5 > 0).then(x),
    ],
    ids=["moved", "stretched", "gaps"],
)
def test_a_shifted_column_of_a_production_sample(change):
    training, test = sides()
    test = test.drop("label").with_columns(change(pl.col("worst texture")).alias("worst texture"))
    report = checked("column shift", training, test)
    assert found(report, "shift-column").evidence["columns"] == ["worst texture"]
    assert alarms(report) == ["shift-column"]


def test_effects_and_tests_agree_with_scipy():
    training, test = sides()
    listed = checked("column shift", training, test).tables["shift"]
    for row in listed:
        a, b = training[row["column"]].to_numpy(), test[row["column"]].to_numpy()
        distance = stats.ks_2samp(a, b).statistic
        shape = stats.kstwobign.sf(distance * np.sqrt(len(a) * len(b) / (len(a) + len(b))))
        move = stats.mannwhitneyu(a, b, use_continuity=False).pvalue
        assert row["effect"] == pytest.approx(distance)
        assert row["p_value"] == pytest.approx(min(2 * shape, 2 * move, 1))
    least = min(listed, key=lambda row: row["p_value"])
    assert least["p_adjusted"] == pytest.approx(min(10 * least["p_value"], 1))


def test_categories_agree_with_scipy():
    counts = [[100, 100, 100, 100, 100, 100], [70, 130, 70, 130, 70, 130]]
    first, second = (np.repeat(np.arange(6), row) for row in counts)
    difference = two_samples.of_categories(first, second, "abcdef")
    assert difference.p_value == pytest.approx(2 * stats.chi2_contingency(counts).pvalue)
    assert difference.effect == pytest.approx(0.15)


def test_a_slight_shift_in_much_data_is_only_noted():
    rng = np.random.default_rng(0)
    training, test = (
        {"x": rng.normal(m, 1, 40_000), "label": np.arange(40_000) % 2} for m in (0, 0.05)
    )
    assert found(checked("column shift", training, test), "shift-column").severity == "info"


def test_dates_shift_by_their_order_and_text_by_its_length():
    training, test = (
        frame.with_columns(
            day=(pl.int_range(pl.len()) + start).cast(pl.Date),
            note=pl.format(words + " {}", pl.int_range(pl.len())),
        )
        for frame, start, words in zip(sides(), (0, 400), ("seen on", "seen again on"), strict=True)
    )
    changes = {
        row["column"]: row["change"]
        for row in checked("column shift", training, test).tables["shift"][:2]
    }
    assert changes["day"] == "median 1970-07-19 to 1971-05-01"
    assert changes["note"].startswith("mean length 10.7")


def test_columns_that_the_test_data_lacks_or_fills_with_text():
    training, test = sides()
    test = test.drop("worst area").with_columns(pl.lit("low").alias("worst radius"))
    finding = found(checked("column shift", training, test), "shift-missing-columns")
    assert finding.evidence["columns"] == ["worst radius", "worst area"]


def test_unseen_categories_and_classes():
    training, test = sides(real("coarse"))
    assert not alarms(checked("unseen categories", training, test))
    test = test.with_columns(
        test["size"].scatter(range(12), "1 inch"), test["label"].scatter(range(8), "unsure")
    )
    finding = found(checked("unseen categories", training, test), "shift-unseen-categories")
    assert finding.severity == "warning"
    assert finding.evidence["columns"] == ["size", None]
    assert [values[0] for values in finding.evidence["values"]] == ["1 inch", "unsure"]


def test_the_classifier_sees_a_shift_that_no_single_column_shows():
    training, test = sides()
    assert not checked("shift classifier", training, test).findings
    test = shuffled(test, "worst radius")
    assert not checked("column shift", training, test).findings
    finding = found(checked("shift classifier", training, test), "shift-classifier")
    assert finding.severity == "warning"
    assert finding.evidence["low"] > 0.5


def test_rows_of_a_group_count_once():
    frame = pl.concat([cancer().with_row_index("patient").gather_every(8)] * 30)
    training, test = (
        frame.filter(pl.col("patient") % 16 == 0),
        frame.filter(pl.col("patient") % 16 > 0),
    )
    assert alarms(checked("column shift", training, test, group=False))
    assert not alarms(checked("column shift", training, test))


def test_clean_splits_seldom_raise_an_alarm():
    """benchmarks/auditing.py runs 200 splits of each of seven data sets."""
    assert sum(false_alarms(name, 20)[0] for name in ("iris", "coarse")) <= 2
