"""Protocols, their export, and the guard against leaks."""

import numpy as np
import polars as pl
import pytest
from sklearn import datasets
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import KFold, TimeSeriesSplit

import goldbench as gb

DUMMY = {"m": DummyClassifier()}


def leaks(report):
    return {f.code: f for f in report.findings if f.code.startswith("leakage-")}


def test_a_rare_class_is_named(cases):
    case = cases["rare-class-smaller-than-k"]
    report = gb.split(case["input"], folds=case["options"]["k"])
    assert any('"rare"' in finding.message for finding in report.findings)


def test_more_folds_than_groups_is_refused(cases):
    case = cases["more-folds-than-groups"]
    with pytest.raises(gb.InputError, match="3 groups"):
        gb.split(case["input"], folds=case["options"]["k"])


def test_split_exports_the_folds_that_run_uses(cli, project, tmp_path):
    project("")
    outcome = cli(
        "split", tmp_path / "data.csv", "--folds", 3, "--seed", 5, "-o", tmp_path / "f.csv"
    )
    assert outcome.status == 0, outcome.err
    saved = tmp_path / "saved.csv"
    gb.benchmark(DUMMY, tmp_path / "data.csv", folds=3, seed=5, save_predictions=saved)
    used = pl.read_csv(saved).filter(system="m").sort("id").select("id", "fold")
    assert pl.read_csv(tmp_path / "f.csv").select("id", "fold").equals(used)
    from_file = cli("split", project("[protocol]\nfolds=3\nseed=5\n[systems.a]\nurl=''"), "--json")
    assigned = from_file.json["tables"]["assignments"]["rows"]
    assert [row["fold"] for row in assigned] == used["fold"].to_list()


@pytest.mark.parametrize("seed", range(3))
def test_groups_stay_whole_and_classes_spread(seed):
    random = np.random.default_rng(seed)
    group = random.integers(60, size=600)
    label = (group % 4 == 0).astype(int)
    data = pl.DataFrame({"group": group, "truth": label})
    folds = gb.split(data, folds=5, repeats=2, seed=seed).to_frame()
    first, second = (folds.filter(repeat=r)["fold"].to_numpy() for r in (1, 2))
    assert len(set(zip(group, first, strict=True))) == len(set(group))
    assert len(set(zip(first, second, strict=True))) > 10
    for fold in range(1, 6):
        assert 100 <= (first == fold).sum() <= 140
        assert abs(label[first == fold].mean() - label.mean()) < 0.07
    held = gb.split(data, holdout=0.25, seed=seed).to_frame()["role"].to_numpy() == "test"
    assert set(group[held]).isdisjoint(group[~held])
    assert abs(held.mean() - 0.25) < 0.04


def test_a_holdout_keeps_the_class_mix():
    label = np.repeat([0, 1, 2], [70, 20, 10])
    held = gb.split({"truth": label}, holdout=0.3).to_frame()["role"].to_numpy() == "test"
    assert np.bincount(label[held]).tolist() == [21, 6, 3]


def test_numbers_are_stratified_by_their_deciles():
    target = np.random.default_rng(0).lognormal(size=100)
    fold = gb.split({"truth": target}, folds=5).to_frame()["fold"].to_numpy()
    assert np.bincount(fold[np.argsort(target)[-10:]]).tolist() == [0, 2, 2, 2, 2, 2]


def test_time_order_agrees_with_scikit_learn_on_shuffled_rows():
    day = np.random.default_rng(0).permutation(50)
    dates = (np.datetime64("2024-01-01") + day).astype(str)
    folds = gb.split({"when": dates}, time="when", folds=3, gap=2).to_frame()
    for fold, sides in enumerate(TimeSeriesSplit(3, gap=2).split(day), start=1):
        for role, theirs in zip(("train", "test"), sides, strict=True):
            ours = folds.filter(fold=fold, role=role)["row"].to_numpy() - 1
            assert sorted(day[ours]) == theirs.tolist()
    with pytest.raises(gb.InputError, match="date_format="):
        gb.split({"when": ["03/04/2024"] * 9}, time="when")


def test_a_fold_column_of_the_users(rows):
    data = rows.with_columns(part=pl.Series(["x", "y", "z"] * 20))
    assert gb.split(data, fold_column="part").to_frame()["fold"].to_list() == [1, 2, 3] * 20


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"folds": 3, "holdout": 0.2}, "Keep one"),
        ({"folds": 1}, "2 or more"),
        ({"folds": 61}, "60 rows"),
        ({"holdout": 30}, "such as 0.3"),
        ({"gap": 2}, "time"),
        ({"leave_one_out": True, "repeats": 2}, "Remove repeats"),
        ({"fold": 3}, 'Did you mean "folds"'),
        ({"folds": [([0, 1, 2], [2, 3])]}, "1 row .* is in both"),
        ({"folds": KFold(3), "group": np.arange(60) % 7}, "7 groups .* are in both"),
        ({"id": np.arange(60) // 2, "group": False}, "ids .* are in both"),
        ({"group": [1, 2]}, "2 rows and the data has 60"),
    ],
)
@pytest.mark.filterwarnings("ignore:The groups parameter")
def test_refusals_come_before_any_training(rows, keywords, message):
    def never(train, gold, test):
        pytest.fail("it was trained")

    with pytest.raises(gb.InputError, match=message):
        gb.benchmark({"m": never}, rows, "label", **keywords)


def test_ids_on_both_sides_of_a_test_file_need_permission(rows):
    with pytest.raises(gb.InputError, match=r"r039.*allow_overlap"):
        gb.benchmark(DUMMY, rows[:40], "label", test_data=rows[39:])
    allowed = gb.benchmark(DUMMY, rows[:40], "label", test_data=rows[39:], allow_overlap=True)
    assert "leakage-ids" in leaks(allowed)


def test_copied_rows_are_counted(rows):
    data = rows.drop("id")
    report = gb.benchmark(DUMMY, data[:40], "label", test_data=data[33:])
    found = leaks(report)["leakage-duplicates"]
    assert found.evidence["count"] == 7
    assert "7 of 27" in found.message and "Remove" in found.remedy
    assert "leakage-duplicates" in leaks(gb.benchmark(DUMMY, pl.concat([data, data[:9]]), "label"))


def test_rows_that_match_by_chance_are_no_leak():
    coins = np.random.default_rng(0).integers(2, size=(400, 8))
    assert not leaks(gb.benchmark(DUMMY, coins[:, 1:], coins[:, 0], folds=2))
    iris = gb.benchmark(DUMMY, *datasets.load_iris(return_X_y=True))
    assert "leakage-duplicates" not in leaks(iris)


def test_a_splitter_that_trains_on_the_future_is_reported(rows):
    assert "leakage-time" in leaks(gb.benchmark(DUMMY, rows, "label", time="b", folds=KFold(2)))
