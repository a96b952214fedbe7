"""A gate pairs the same items only, and takes its columns from the record."""

import numpy as np
import polars as pl
import pytest

import goldbench as gb
from goldbench.history.selection import Selection
from goldbench.history.store import Store
from goldbench.tasks.registry import TASKS
from tests.laws.tables import TABLES
from tests.laws.verbs import Files

rng = np.random.default_rng(0)
ASKED = pl.DataFrame(
    {
        "id": range(60),
        "question": [
            f"{at} hens lay {at + 7} eggs a day. How many in {at} days?" for at in range(60)
        ],
        "response": "It is large.",
        "correct": rng.random(60) < 0.7,
    }
)


def fingerprint(report):
    return report.to_dict()["about"]["fingerprints"]["data"]


@pytest.mark.parametrize("tables", TABLES, ids=lambda tables: tables.task)
def test_one_fingerprint_in_memory_in_a_stream_and_in_the_store(tables, tmp_path):
    files = Files.of(tables, tmp_path)
    found = {fingerprint(gb.score(data=files.path("old"), record="main", **files.given))}
    found.add(Store(None).select(Selection(name="main"))[0].gold)
    if TASKS[tables.task].streaming.possible:
        given = files.given | tables.in_streams
        found.add(fingerprint(gb.score(data=files.path("new"), stream=True, **given)))
    found.add(
        fingerprint(gb.score(data=files.change(pl.DataFrame.reverse).path("new"), **files.given))
    )
    assert len(found) == 1
    fewer = files.change(lambda frame: frame.filter(pl.col("id") != "item-00"))
    assert fingerprint(gb.score(data=fewer.path("new"), **fewer.given)) not in found


def test_the_same_ids_for_other_questions_are_not_paired():
    other = ASKED.with_columns(pl.col("question").reverse())
    gb.score(data=ASKED, outcome="correct", record="main")
    with pytest.raises(gb.InputError, match="question=False"):
        gb.compare(data={"old": ASKED, "new": other}, outcome="correct")
    with pytest.raises(gb.InputError, match="question=False"):
        gb.gate(data=other, outcome="correct", against="main")
    waived = gb.gate(data=other, outcome="correct", against="main", question=False)
    assert waived.comparisons[0].difference == 0


def test_replies_and_templates_may_differ():
    other = ASKED.with_columns(question="Think hard. " + pl.col("question"), response=pl.lit("No."))
    gb.score(data=ASKED, outcome="correct", record="main")
    assert gb.gate(data=other, against="main").comparisons[0].difference == 0


def test_a_record_keeps_no_question(tmp_path):
    gb.score(data=ASKED, outcome="correct", record="main", store=tmp_path / "store")
    frames = [pl.read_parquet(path) for path in (tmp_path / "store").rglob("*.parquet")]
    assert frames and not any("times" in frame.write_csv() for frame in frames)


def test_a_gate_takes_its_columns_from_the_record():
    truth = rng.integers(2, size=200)
    table = {"ticket": range(200), "verdict": truth, "label": 1 - truth, "w": rng.random(200)}
    table["prediction"] = truth ^ (rng.random(200) < 0.2)
    gb.score(data=table, truth="verdict", weight="w", id="ticket", record="main")
    report = gb.gate(data=pl.DataFrame(table).reverse(), against="main", metrics="accuracy")
    wanted = np.average(table["prediction"] == truth, weights=table["w"])
    assert [one.value for one in report.estimates if one.metric == "accuracy"] == pytest.approx(
        [wanted] * 2
    )
