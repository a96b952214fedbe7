"""`audit`: whether the data itself can be trusted."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from goldbench.api.keyword_help import explained
from goldbench.audits import suite
from goldbench.audits.answers import System
from goldbench.audits.reading import Request, read
from goldbench.audits.study import AuditOptions
from goldbench.core.about import About
from goldbench.core.options import Options
from goldbench.core.version import __version__
from goldbench.io.formats.hints import Hints
from goldbench.report.report import Report
from goldbench.scoring.fingerprint import fingerprinted
from goldbench.tasks.options import label_list


@explained(
    data="The labelled data, or with `test_data` the training data.",
    test_data="Test data, or a sample from production with no labels.",
    prediction="Column of your system's answers in both tables, for its training-test gap.",
    score="Column of out-of-fold probabilities of the positive class.",
    width="The whole width of the interval that you want (0.05).",
    gap="The difference between two systems that you want to find (0.02).",
    power="The chance of finding that difference (0.8).",
    disagreement="The share of rows that only one of the two systems gets right.",
)
def audit(
    data: Any = None,
    truth: Any = None,
    *,
    test_data: Any = None,
    id: Any = None,
    group: Any = None,
    drop: str | Sequence[str] | None = None,
    prediction: Any = None,
    score: Any = None,
    probabilities: Any = None,
    classes: Sequence[Any] | None = None,
    positive: Any = None,
    task: str | None = None,
    width: float | None = None,
    gap: float | None = None,
    power: float = 0.8,
    disagreement: float | None = None,
    level: float = 0.95,
    seed: int = 0,
    sheet: str | None = None,
    encoding: str | None = None,
    records: str | None = None,
    na: Any = None,
) -> Report:
    """Is this data correct, large enough, representative and free of leaks?

        gb.audit("train.csv", truth="label", test_data="test.csv").findings
        gb.audit(X, y, test_data=(X_test, y_test), gap=0.01)
        gb.audit(truth=y, probabilities=out_of_fold).tables["label_errors"]

    `data` and `test_data` are paths, frames or arrays; `test_data` may lack labels. `truth`, `id`,
    `group`, `prediction` and `score` are names of columns, or arrays that go with `data`.
    `probabilities` is as in `gb.score`.
    """
    options = Options(level=level, seed=seed)
    wanted = AuditOptions(
        level=options.level,
        seed=options.seed,
        width=width,
        gap=gap,
        power=power,
        disagreement=disagreement,
    )
    request = Request(
        data=data,
        test_data=test_data,
        roles={"truth": truth, "id": id, "group": group, "prediction": prediction, "score": score},
        system=System(probabilities, classes, positive),
        drop=[drop] if isinstance(drop, str) else list(() if drop is None else drop),
        task=task,
        hints=Hints(sheet, encoding, records),
        na=[] if na is None else label_list("na", na),
    )
    reading = read(request)
    result = suite.audit(reading.data, wanted)
    about: About = {
        "columns": reading.used,
        "inferred": ["group"] * reading.data.groups_inferred,
        "inputs": reading.data.inputs.columns,
        "test_rows": len(reading.data.test),
        "task_inferred": task is None,
        "versions": {"goldbench": __version__},
    }
    findings = [*reading.findings, *result.findings]
    result = replace(result, task=reading.task, findings=findings, about=about)
    return Report(fingerprinted(result, [*reading.data.inputs, pl.Series(reading.data.gold)]))
