import numpy as np
import polars as pl
import pytest

import goldbench as gb


def table(seed=0, size=900, weak_share=0.2):
    rng = np.random.default_rng(seed)
    region, truth = rng.choice(["north", "south", "west"], size), rng.integers(3, size=size)
    slips = rng.random(size) < np.where(region == "south", weak_share, 0.2)
    return pl.DataFrame(
        {
            "id": [f"r{i}" for i in range(size)],
            "truth": truth,
            "prediction": (truth + slips) % 3,
            "region": region,
            "age": rng.uniform(18, 90, size),
        }
    )


def test_each_slice_equals_scoring_it_alone():
    rows = table()
    rows = rows.filter((pl.col("region") != "west") | (pl.col("truth") == 0))
    sliced = gb.score(data=rows, by="region")
    for size in sliced.tables["slices"]:
        part = rows.filter(**size["slice"])
        own = [one for one in sliced.estimates if one.slice == size["slice"]]
        alone = gb.score(data=part, metrics=[one.metric for one in own])
        assert size["rows"] == len(part)
        np.testing.assert_allclose(
            [one.value for one in own], [one.value for one in alone.estimates]
        )
        assert own[0].low < own[0].value < own[0].high


def test_numbers_are_cut_into_bins_whose_names_are_true():
    rows = table()
    sizes = gb.score(data=rows, by=["age", "region"], bins=3).tables["slices"]
    assert len(sizes) == 6
    low, high = (float(edge) for edge in sizes[1]["slice"]["age"].split(" to "))
    assert sizes[1]["rows"] == ((rows["age"] > low) & (rows["age"] <= high)).sum()


def test_a_weak_slice_is_named():
    (finding,) = gb.score(data=table(weak_share=0.4), by="region").findings
    assert finding.code == "slice-worse"
    assert [one["slice"] for one in finding.evidence["slices"]] == [{"region": "south"}]


def test_equal_slices_are_seldom_named():
    named = [
        bool(gb.score(data=table(seed, 300), by=["region", "age"], metrics="accuracy").findings)
        for seed in range(150)
    ]
    assert np.mean(named) <= 0.05


def test_slices_are_compared_with_p_values_adjusted_for_their_number():
    rows = table(weak_share=0.5).with_columns(new=table()["prediction"])
    compared = gb.compare(
        data=rows, prediction=["prediction", "new"], by="region", metrics="accuracy"
    )
    verdicts = {one.slice["region"]: one for one in compared.comparisons if one.slice}
    assert [one.verdict for one in verdicts.values()] == ["inconclusive", "better", "inconclusive"]
    assert verdicts["south"].p_adjusted == pytest.approx(3 * verdicts["south"].p_value)


def test_too_many_slices_are_refused():
    with pytest.raises(gb.InputError, match="limit is 1,000"):
        gb.score(data=table(size=1200), by="id")


def test_the_worst_errors_are_listed_by_id():
    rng = np.random.default_rng(0)
    truth, errors = rng.normal(size=300_000), rng.normal(size=300_000)
    worst = gb.score(truth, truth + errors, id=np.arange(300_000) + 7).tables["worst"]
    assert [row["id"] for row in worst] == [str(i + 7) for i in np.argsort(-abs(errors))[:10]]
