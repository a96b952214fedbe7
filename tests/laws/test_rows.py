"""What a row is: laws that hold for every task, verb and file."""

import polars as pl
import pytest

import goldbench as gb
from goldbench.tasks.registry import TASKS
from tests.laws import verbs
from tests.laws.tables import IDS, TABLES
from tests.laws.verbs import JOBS, Files, score, stream, value_of

LEFT_OUT = IDS[3:30:3]
each_task = pytest.mark.parametrize("tables", TABLES, ids=lambda tables: tables.task)


def each_job(*without):
    jobs = [job for job in JOBS if job[1] not in without]
    names = [f"{tables.task}-{verb.__name__}" for tables, verb in jobs]
    return pytest.mark.parametrize(("tables", "verb"), jobs, ids=names)


@pytest.fixture
def files(tables, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Files.of(tables, tmp_path)


@pytest.fixture
def clean(tables, tmp_path_factory):
    return pytest.approx(score(Files.of(tables, tmp_path_factory.mktemp("clean"))))


def shuffled(seed):
    return lambda frame: frame.sample(fraction=1, shuffle=True, seed=seed)


def without_some(frame):
    return frame.filter(~pl.col("id").is_in(LEFT_OUT))


def stacked(files, column, names=("old", "new")):
    tables = zip((files.old, files.new), names, strict=True)
    return pl.concat([frame.with_columns(pl.lit(name).alias(column)) for frame, name in tables])


def test_every_task_has_tables():
    assert {tables.task for tables in TABLES} == TASKS.keys()


@each_job(stream)
def test_row_order_changes_no_value(files, verb, clean):
    for seed, slot in enumerate(files.slots):
        files.change(shuffled(seed), slot)
    assert verb(files) == clean


@each_job(*(verb for _, verb in JOBS if verb is not stream))
def test_a_stream_in_another_order_is_right_or_stops(files, verb, clean):
    assert verb(files) == clean
    try:
        assert verb(files.change(shuffled(1), "new")) == clean
    except gb.InputError as error:
        assert "stream=" in str(error)


@each_job(stream)
@pytest.mark.parametrize("name", ["Example ID", "ticket"])
def test_the_name_of_the_id_column_changes_no_value(files, verb, clean, name):
    files.change(lambda frame: frame.rename({"id": name})).change(shuffled(1), "new")
    # Where an item has several rows, nothing but a name tells it from a class or a day.
    if files.tables.id != "id" or (name == "ticket" and files.new.height > len(IDS)):
        files.keywords[files.tables.id] = name
    assert verb(files) == clean


@each_job(stream)
def test_an_item_may_be_named_by_two_columns(files, verb, clean):
    shop, till = pl.col("id").str.slice(0, 6), pl.col("id").str.slice(6)
    files.change(lambda frame: frame.with_columns(shop=shop, till=till).drop("id"))
    files.change(shuffled(1), "new").keywords[files.tables.id] = ["shop", "till"]
    assert verb(files) == clean


@each_task
@pytest.mark.parametrize(
    ("column", "names", "new"),
    [
        ("model", ("old", "new"), "new"),
        ("Method", ("baseline", "new"), "new"),
        ("k", (5, 10), "k=10"),
    ],
)
def test_systems_may_be_stacked_in_one_table(files, clean, column, names, new):
    path = files.path("all", shuffled(1)(stacked(files, column, names)))
    assert value_of(gb.compare(data=path, **files.given), files, new) == clean
    named = gb.score(data=path, system_column=column, **files.given)
    assert value_of(named, files, new) == clean


@each_task
@pytest.mark.parametrize("column", ["model", "k"])
@pytest.mark.parametrize("grouped", [False, True])
def test_score_and_gate_never_pool_systems(files, clean, column, grouped):
    path = files.path("all", stacked(files, column))
    given = files.given | ({"group": "id"} if grouped else {})
    for verb, rule in ((gb.score, {}), (gb.gate, {"against": files.path("old")})):
        try:
            report = verb(data=path, **given, **rule)
        except gb.InputError as error:
            assert "system_column=" in str(error) or "system=" in str(error)
        else:
            assert value_of(report, files) == clean


@pytest.mark.parametrize(
    "tables",
    [one for one in TABLES if one.gold is not None and one.task not in ("detection",)],
    ids=lambda tables: tables.task,
)
def test_long_and_wide_tables_with_the_gold_in_them_agree(files, clean):
    key = [name for name in files.new.columns if name in files.gold.columns]
    (answer,) = set(files.new.columns) - set(key)
    given = {name: value for name, value in files.given.items() if name != "gold"}
    long = files.path("long", shuffled(1)(stacked(files, "model").join(files.gold, on=key)))
    assert value_of(gb.compare(data=long, **given), files) == clean
    wide = files.gold
    for system in ("old", "new"):
        wide = wide.join(getattr(files, system).rename({answer: system}), on=key)
    report = gb.compare(data=files.path("wide", wide), **{answer: ["old", "new"]}, **given)
    assert value_of(report, files) == clean


# A monitor's items are those that were answered, and a stream needs the same rows in each file.
@each_job(verbs.monitor, stream)
def test_an_absent_answer_stops_the_run_or_finds_nothing(files, verb):
    whole, files = score(files), files.change(without_some, "new")
    if files.tables.may_find_nothing:
        assert verb(files) < whole
    elif files.gold is not None or verb is not score:
        with pytest.raises(gb.InputError, match=LEFT_OUT[0]):
            verb(files)


@each_job(verbs.monitor, stream, verbs.gate, verbs.gate_on_a_record)
def test_drop_scores_the_items_that_were_answered(files, verb, tmp_path_factory):
    fewer = Files.of(files.tables, tmp_path_factory.mktemp("fewer")).change(without_some)
    files.change(without_some, "new").keywords["missing"] = "drop"
    assert verb(files) == pytest.approx(score(fewer))


@each_job(verbs.monitor, stream, score, verbs.compare, verbs.benchmark)
def test_a_gate_is_not_passed_by_leaving_answers_out(files, verb):
    files.new = without_some(files.old)
    files.keywords["missing"] = "drop"
    gb.score(data=files.path("old"), record="main", **files.given)
    against = files.path("old") if verb is verbs.gate else "main"
    with pytest.raises(gb.GateFailed):
        gb.gate(data=files.path("new"), against=against, **files.given)


@each_job(verbs.monitor, stream)
def test_wrong_gives_an_absent_answer_no_credit(files, verb, tmp_path_factory):
    tables = files.tables
    if tables.gold is None and verb is score:
        return
    fewer = Files.of(tables, tmp_path_factory.mktemp("fewer")).change(without_some)
    files.change(without_some, "new").keywords["missing"] = "wrong"
    if tables.in_numbers:
        with pytest.raises(gb.InputError, match='missing="drop"'):
            verb(files)
        return
    answered, share = score(fewer), 1 - len(LEFT_OUT) / len(IDS)
    if tables.task == "multilabel":
        assert 1 - verb(files) == pytest.approx((1 - answered) * share)
    elif tables.task == "spans":
        entities = [
            sum(tag != "O" for tag in one.gold["truth"].explode()) for one in (fewer, files)
        ]
        assert verb(files) == pytest.approx(answered * entities[0] / entities[1])
    else:
        assert verb(files) == pytest.approx(answered * share)


@pytest.mark.parametrize(
    "tables",
    [tables for tables, verb in JOBS if verb is verbs.monitor and tables.gold is not None],
    ids=lambda tables: tables.task,
)
def test_a_label_that_has_not_come_is_no_empty_one(files, tmp_path_factory):
    fewer = Files.of(files.tables, tmp_path_factory.mktemp("fewer")).change(without_some)
    assert verbs.monitor(files.change(without_some, "gold", "old")) == pytest.approx(score(fewer))


@pytest.mark.parametrize(
    "tables",
    [tables for tables in TABLES if tables.gold is not None and tables.task != "detection"],
    ids=lambda tables: tables.task,
)
@pytest.mark.parametrize("apart", [True, False], ids=["two files", "one"])
def test_one_stop_names_every_flag_that_gives_the_value(files, clean, apart):
    key = [name for name in files.new.columns if name in files.gold.columns]
    (answer,) = set(files.new.columns) - set(key)
    truth = "relevance" if "relevance" in files.gold.columns else "truth"
    files.gold = files.gold.rename({truth: "first"}).with_columns(note=pl.lit("a"))
    files.new = files.new.rename({answer: "second"}).with_columns(remark=pl.lit("b"))
    if not apart:
        files.gold, files.new = None, files.new.join(files.gold, on=key)
    with pytest.raises(gb.InputError) as stop:
        score(files)
    assert {"truth", answer} <= {*stop.value.options}
    files.keywords |= {"truth": "first", answer: "second"}
    assert score(files) == clean
