"""Finds the columns or arrays that hold a system's answers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from goldbench.core.errors import InputError, keyword, listed
from goldbench.core.inputs import Column, Gold, Predictions, sample_rows
from goldbench.core.labels import label_key
from goldbench.core.roles import PREDICTION, SCORE, TRUTH
from goldbench.io.names import MOST_NAMES, are_names, is_usual, words_of
from goldbench.io.schema.families import (
    agree,
    answers_for_each_label,
    by_label,
    for_classes,
    labels_beside,
    named_after_classes,
)
from goldbench.io.schema.packed import (
    column_of_records,
    holds_records,
    is_packed,
    only_labels,
    unpacked,
)
from goldbench.io.schema.roles import ColumnResolver, width_of
from goldbench.io.schema.systems import Entry
from goldbench.io.sources import Sources

_MOST_CLASSES = 1000


class NoAnswersError(InputError):
    """A table has no column of predictions."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause}\n{remedy}")
        self.remedy = remedy


def subject_of(name: str) -> list[str]:
    """What a column is about: `price`, of both `true_price` and `PredictedPrice`."""
    return [word for word in words_of(name) if word not in (*TRUTH.words, *PREDICTION.words)]


def _answers_by_words(resolver: ColumnResolver, truth: Column) -> dict[str, Column]:
    """Finds prediction and score columns by a word in their names.

    Such as `predicted_cost` and `oof_proba`, if they are of the gold's kind.
    """
    found: dict[str, Column] = {}
    for role in (PREDICTION, SCORE):
        names = resolver.worded(role)
        if (
            len(names := [n for n in names if subject_of(n) == subject_of(truth.name)] or names)
            == 1
        ):
            column = resolver.take(names[0])
            is_text = column.kind in ("text", "list")
            if is_text == (role is PREDICTION and truth.kind in ("text", "list")):
                found[role.name] = column
    return found


def find_predictions(
    entry: Entry, resolver: ColumnResolver, gold: Gold, sources: Sources
) -> Predictions:
    """A system's predictions, scores or probabilities, as given or as detected in its table."""
    system = _given(entry, resolver, gold, sources)
    if entry.alone and resolver.table is not None:
        system = _with_found(system, resolver, gold, sources)
    if entry.beside:
        beside = {role: resolver.given(value, role) for role, value in entry.beside.items()}
        system = replace(system, columns={**system.columns, **beside})
    if system.columns or system.probabilities or system.indicators:
        return system
    if resolver.table is None:
        raise InputError("There are no predictions. Pass prediction, score or probabilities.")
    numbered = (
        f" If the columns 0, 1 and so on are classes, name each in order with {keyword('classes')}."
    ) * (resolver.is_free("0") and resolver.is_free("1"))
    advice = "Name each system's column" if sources.several else "Name it"
    raise NoAnswersError(
        f"{resolver.table.label} has no column of predictions. {resolver.table.contents()}",
        f"{advice} with {keyword('prediction')} or {keyword('score')}, or name probabilities with "
        f"{keyword('probabilities')}.{numbered}",
    )


def _given(entry: Entry, resolver: ColumnResolver, gold: Gold, sources: Sources) -> Predictions:
    columns: dict[str, Column] = {}
    probabilities: dict[str, Column] = {}
    indicators: dict[str, Column] = {}
    truth = gold.columns.get("truth")
    for role, value in entry.given.items():
        name = f"{role}[{entry.name!r}]" if sources.several else role
        if role == "prediction" and getattr(value, "shape", ())[2:] == (1,):
            # MAPIE gives its sets a last axis, with an entry for each confidence level.
            value = value[..., 0]
        if are_names(value) and len(value) == 1 and resolver.has(value[0]):
            value = value[0]
        if are_names(value) and len(value) == len(gold.indicators) and resolver.has(value[0]):
            value = dict(zip(gold.indicators, by_label(value, gold.indicators), strict=True))
        elif role == "probabilities" and are_names(value) and truth and truth.kind != "list":
            value = for_classes(value, truth) or value
        wide = isinstance(value, Mapping) or width_of(value) is not None
        wide = wide and sources.cells != "texts"
        if role == "prediction" and wide and not isinstance(value, Mapping):
            as_lists = (
                isinstance(value, list | tuple) and truth is not None and truth.kind == "list"
            )
            if as_lists and sources.classes is None:
                wide = False
        if not wide and role != "probabilities":
            columns[role] = _one_column(value, name, resolver)
            continue
        classes = sources.classes
        if classes is None and gold.indicators:
            classes = list(gold.indicators)
        per_class = resolver.per_class(value, name, classes, truth)
        if len(per_class) == 1 and is_packed(only := next(iter(per_class.values()))):
            per_class = unpacked(only, resolver, truth, classes) or per_class
        multilabel = bool(gold.indicators) or (truth is not None and truth.kind == "list")
        if (
            role == "prediction"
            and multilabel
            and all(c.kind != "real" for c in per_class.values())
        ):
            indicators = per_class
        elif probabilities:
            raise InputError(f"{name} is a second set of probabilities. Give only one.")
        else:
            probabilities = per_class
    return Predictions(entry.name, columns, probabilities, indicators)


def _one_column(value: Any, name: str, resolver: ColumnResolver) -> Column:
    table = resolver.table
    if table is not None and are_names(value) and all(map(resolver.has, value[:2])):
        raise InputError(f"{name} names the columns {listed(value)}. Use compare for several.")
    return resolver.given(value, name)


def _with_found(
    system: Predictions, resolver: ColumnResolver, gold: Gold, sources: Sources
) -> Predictions:
    columns = dict(system.columns)
    probabilities, indicators = system.probabilities, system.indicators
    if "prediction" not in columns and not indicators:
        if gold.indicators or sources.cells == "sets":
            indicators = resolver.prefixed("prediction")
        if (
            not indicators
            and (found := resolver.found(sources.roles["prediction"], tiers=2)) is not None
        ):
            columns["prediction"] = _sharing_values(found, resolver, gold, sources)
    if gold.indicators and not (indicators or probabilities or columns):
        indicators, probabilities = answers_for_each_label(resolver, gold.indicators)
    truth = gold.columns.get("truth")
    # Where the gold's own column is called "score", so are the predictions of it.
    graded = sources.gold is not None and truth is not None and truth.name.lower() == "score"
    if graded and "prediction" not in columns and resolver.is_free("score"):
        columns["prediction"] = resolver.take("score")
    if "score" not in columns and not probabilities:
        probabilities = _by_the_golds_classes(resolver.prefixed("probabilities"), truth)
        if (
            found := resolver.found(sources.roles["score"], tiers=1 if probabilities else 2)
        ) is not None:
            columns["score"] = found
    if not probabilities and truth is not None and sources.cells != "texts":
        probabilities = _by_their_values(columns, resolver, truth, sources)
    if "prediction" not in columns and not indicators and not (gold.indicators and probabilities):
        found = _under_another_name(resolver, gold, sources, bool(columns or probabilities))
        if found is not None:
            columns["prediction"] = found
    if truth is not None and not (columns or probabilities or indicators):
        columns = _answers_by_words(resolver, truth)
    return replace(system, columns=columns, probabilities=probabilities, indicators=indicators)


def _by_the_golds_classes(found: dict[str, Column], truth: Column | None) -> dict[str, Column]:
    """Probability columns, keyed by the gold's classes.

    `prob_class_3` is for the class 3, unless there is one called `class_3`.
    """
    if not found or truth is None or truth.kind in ("real", "list"):
        return found
    if not {*map(label_key, found)}.isdisjoint(map(label_key, truth.labels().names)):
        return found
    return {label: found[key] for label, key in for_classes(list(found), truth).items()} or found


def side_by_side(resolver: ColumnResolver, truth: Column) -> list[str]:
    """The columns of a table that has nothing but the gold and several systems' classes."""
    names = [name for name in resolver.free_names() if name != truth.name]
    if not 1 < len(names) <= MOST_NAMES or truth.kind in ("real", "list"):
        return []
    each = (share_of_classes(resolver.given(name, name), truth) for name in names)
    return names if all(share > 0.9 for share in each) and not any(map(is_usual, names)) else []


def _sharing_values(
    found: Column, resolver: ColumnResolver, gold: Gold, sources: Sources
) -> Column:
    """The prediction column: `found`, or another candidate whose values fit the gold better.

    Predicted classes are the gold's. If these are not, a column of a lesser name may be.
    """
    truth = gold.columns.get("truth")
    others = [name for name in sources.roles["prediction"].names if resolver.is_free(name)]
    if not others or truth is None or truth.kind in ("real", "list") or sources.cells == "texts":
        return found
    if share_of_classes(found, truth) > 0.9:
        return found
    fitting = [name for name in others if share_of_classes(resolver.given(name, name), truth) > 0.9]
    return resolver.take(fitting[0]) if len(fitting) == 1 else found


def share_of_classes(column: Column, truth: Column) -> float:
    """How many of its cells are classes of the gold. Too many classes are none."""
    classes = truth.take(sample_rows(len(truth))).labels().names
    if len(classes) > _MOST_CLASSES or not len(column):
        return 0.0
    keys, cells = set(map(label_key, classes)), column.take(sample_rows(len(column), 500)).texts()
    return sum(label_key(text) in keys for text in cells) / len(cells)


def _by_their_values(
    columns: dict[str, Column], resolver: ColumnResolver, truth: Column, sources: Sources
) -> dict[str, Column]:
    """Probabilities that have no usual name. A column that holds them all leaves `columns`."""
    score, labels = columns.get("score"), columns.get("prediction")
    if labels is not None and holds_records(labels):
        score, labels = columns.pop("prediction"), None
    # Spark's vectors are records in Parquet.
    spark = (resolver.take(name) for n in SCORE.names if resolver.is_free(name := f"{n}.values"))
    packed = score or next(spark, None) or column_of_records(resolver)
    if packed is None:
        return _in_columns(columns, resolver, truth, sources)
    if not is_packed(packed):
        return {}
    if labels is None and (chosen := only_labels(packed)) is not None:
        columns.pop("score", None)
        columns["prediction"] = chosen
        return {}
    found = unpacked(packed, resolver, truth, sources.classes)
    if found and sources.score is None and labels is not None and labels.kind != "list":
        # Scores of the top few classes are vectors too, but their places are ranks.
        rows = sample_rows(len(packed), 500)
        sample = {name: column.take(rows) for name, column in found.items()}
        found = found if len(labels) != len(packed) or agree(sample, labels.take(rows)) else {}
    if found or (sources.score is None and "prediction" in columns):
        columns.pop("score", None)
    return found


def _in_columns(
    columns: dict[str, Column], resolver: ColumnResolver, truth: Column, sources: Sources
) -> dict[str, Column]:
    """Finds a probability column for each class. Labels that belong to them join `columns`."""
    labels = columns.get("prediction")
    if labels is None and truth.kind not in ("real", "list"):
        lesser = [name for name in sources.roles["prediction"].names if resolver.is_free(name)]
        labels = resolver.given(lesser[0], lesser[0]) if len(lesser) == 1 else None
        labels = labels if labels is not None and share_of_classes(labels, truth) > 0.9 else None
    if labels is not None and len(labels) != len(resolver.table or ()):
        return {}
    found = named_after_classes(resolver, truth, labels, sources.classes)
    if found and labels is None:
        labels = labels_beside(resolver, found, truth)
    if found and labels is not None:
        columns["prediction"] = labels
    return found


def _under_another_name(
    resolver: ColumnResolver, gold: Gold, sources: Sources, scored: bool
) -> Column | None:
    """Finds a prediction column that lacks the usual name.

    Beside a separate gold, predictions are often named like the gold's own column.
    Beside scores, such a column is as likely to be a copy of the truth, so it is left alone.
    """
    truth = gold.columns.get("truth")
    if scored:
        texts = truth is not None and sources.cells in (None, "texts") and truth.kind == "text"
        return resolver.found(sources.roles["prediction"]) if texts else None
    subject = None if truth is None or is_usual(truth.name) else subject_of(truth.name)
    if len(own := [n for n in resolver.worded(PREDICTION) if subject_of(n) == subject]) == 1:
        return resolver.take(own[0])
    found = resolver.found(sources.roles["prediction"])
    if found is not None or (sources.gold is None and isinstance(sources.truth, str | None)):
        return found
    if truth is not None and resolver.is_free(truth.name) and truth.name.lower() != "truth":
        return resolver.take(truth.name)
    for name in ("label", "labels", "target", "class", "answer"):
        if resolver.is_free(name):
            return resolver.take(name)
    return resolver.only_column_left()
