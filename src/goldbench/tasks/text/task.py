"""The task `text`: how its inputs are prepared, and what it declares to the registry."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from goldbench.core import user_code
from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import InputError, counted, keyword, listed, quoted, suggestion
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Inputs, Predictions, sample_rows
from goldbench.core.metric import Metric
from goldbench.core.options import Options
from goldbench.core.result import Finding, Listing
from goldbench.inference.resampling.units import Units
from goldbench.tasks.base import Format, Streaming, Task, answer_column, weights_of
from goldbench.tasks.chance import Answered
from goldbench.tasks.options import MATCH, NA
from goldbench.tasks.pass_at_k import PASS_METRICS, SAMPLES, check_enough_samples
from goldbench.tasks.problem import Details, Problem
from goldbench.tasks.text.answers import Answers, Items
from goldbench.tasks.text.cells import Cells
from goldbench.tasks.text.checks import empty_answers
from goldbench.tasks.text.comparisons import CATALOGUE, as_numbers
from goldbench.tasks.text.generation import error_rates, exhibits
from goldbench.tasks.text.generation.corpus import Corpus
from goldbench.tasks.text.generation.differences import marked
from goldbench.tasks.text.generation.doubts import doubts
from goldbench.tasks.text.generation.metrics import Standard, standard_of, standards_among
from goldbench.tasks.text.generation.tokenizers import TOKENIZE
from goldbench.tasks.text.own_match import as_given, own_match
from goldbench.tasks.text.sentences import are_files_of_sentences, are_long, are_sentences

SEVERAL_ANSWERS = FindingType(
    "several-answers", "info", "The gold lists several right answers, and the best match counts."
)
ANSWER_IS_A_LIST = FindingType(
    "answer-is-a-list",
    "warning",
    "A system gave lists, each of which was compared as one text.",
    f"Keep one answer for each item, or compare sets with {keyword('match', 'set_overlap')}.",
)
ANSWER_NOT_A_NUMBER = FindingType(
    "answer-not-a-number",
    "warning",
    "Answers that cannot be read as numbers count as wrong.",
    f"Take the number out of the text first, or pass a {keyword('match')} of your own.",
)

_SUCCESS = "success_rate"
_PAIRED_WITH_OTHERS = 150
_DEFAULTS = (_SUCCESS, "normalised_match", "token_f1", "edit_similarity")
_GRADED = ("token_f1", "edit_similarity", "set_overlap")
_OF_TEXT = ("exact_match", "normalised_match", "token_f1", "edit_similarity")
_SHORT_NAMES = {
    "exact": "exact_match",
    "normalised": "normalised_match",
    "normalized": "normalised_match",
    "edit": "edit_similarity",
    "numeric": "numeric_match",
    "set": "set_overlap",
}
_LONGEST_SHOWN = 200

Match = Callable[[Items], Floats]

for _metric in PASS_METRICS:
    CATALOGUE.add(_metric)


@dataclass(frozen=True, kw_only=True, eq=False)
class Text(Problem[Items]):
    match_name: str
    deciding: Match
    standard: Standard | None
    """That of the deciding metric, if it has one."""
    _arguments: dict[Cells, Any] = field(default_factory=dict)

    def fit(self, metric: Metric) -> Metric:
        if metric.needs == SAMPLES:
            check_enough_samples(metric, self.systems, self.items)
        return metric

    def details(self, metrics: Sequence[Metric], units: Units, options: Options) -> Details:
        asked = standards_among([metric.name for metric in metrics])
        others = [metric for metric in metrics if metric.name not in asked]
        found = self._of_matches(others, options) if others else Details()
        if not asked:
            return found
        corpus = next(iter(self.systems.values())).corpus
        return Details(
            tables={**exhibits.tables(self.systems, asked), **found.tables},
            findings=[*doubts(corpus, self.rivals, asked), *found.findings],
        )

    def _of_matches(self, metrics: Sequence[Metric], options: Options) -> Details:
        shown = self._counted(metrics, options)
        outcomes = []
        for system, items in self.systems.items():
            for name, match in shown.items():
                values = match(items)
                right, wrong = int((values == 1).sum()), int((values == 0).sum())
                counts = {"right": right, "partly right": len(values) - right - wrong}
                outcomes.append({"system": system, "match": name, **counts, "wrong": wrong})
        used = {self.match_name if one.name == _SUCCESS else one.name for one in metrics}
        findings = list(self._lists_as_text()) if not used.isdisjoint(_OF_TEXT) else []
        if any(name.startswith("numeric_") for name in used):
            findings += self._not_numbers()
        parts = ("right", "partly right", "wrong")
        tables = {"outcomes": Listing("Answers", outcomes, in_summary=True, parts=parts)}
        return Details(tables=tables, findings=findings)

    def _counted(self, metrics: Sequence[Metric], options: Options) -> dict[str, Match]:
        """The deciding comparison, the user's choice, and else one that gives partial credit."""
        shown: dict[str, Match] = {}
        if _comparison(metrics[0].name):
            shown[metrics[0].name] = metrics[0].function
        if options[MATCH] is not None or not shown:
            shown[self.match_name] = lambda items: items.match(items)
        if options[MATCH] is None and shown.keys().isdisjoint(_GRADED):
            shown |= {m.name: m.function for m in [m for m in metrics if m.name in _GRADED][:1]}
        return shown

    def _lists_as_text(self) -> Iterator[Finding]:
        for system, items in self.systems.items():
            given = items.answers.given
            lists = given.is_list & ~given.is_empty_list & ~items.answers.gold.is_record
            if count := int(lists[items.positions].sum()):
                yield ANSWER_IS_A_LIST(
                    f"{system} gave a list for {counted(count, 'item')}. Each was compared as one "
                    "text, brackets and all.",
                    evidence={"rows": count},
                )

    def _not_numbers(self) -> Iterator[Finding]:
        for system, items in self.systems.items():
            texts = items.answers.given.texts.gather(items.positions).drop_nulls()
            if len(words := texts.filter(np.isnan(as_numbers(texts)))):
                yield ANSWER_NOT_A_NUMBER(
                    f"{system} gave {counted(len(words), 'answer')} that cannot be read as a "
                    f"number, such as {listed(words.head(2).to_list())}. Each counts as wrong.",
                    evidence={"rows": len(words)},
                )

    def losses(self, rows: Items) -> Floats:
        if self.standard is not None:
            return self.standard.loss(self.standard.counts(rows))
        return 1 - self.deciding(rows)

    def pairs(self, rows: Items) -> Answered:
        """Each answer beside its own gold and another item's: do its words tell which is which?"""
        at = rows.positions[sample_rows(len(rows), _PAIRED_WITH_OTHERS)]
        golds, answers = (
            [set((text or "").casefold().split()) for text in cells.column.take(at).texts()]
            for cells in (rows.answers.gold, rows.answers.given)
        )
        others = golds[len(at) // 2 :] + golds[: len(at) // 2]
        both = zip(answers * 2, golds + others, strict=True)
        shared = np.array([len(said & gold) / max(len(said | gold), 1) for said, gold in both])
        close = shared > np.median(shared)
        return Answered(np.repeat([1, 0], len(at)), close * 1, ("other", "own"), renamable=False)

    def describe(self, rows: Items, items: Ints) -> Mapping[str, Sequence[Any]]:
        sides = {"truth": rows.answers.gold, "prediction": rows.answers.given}
        at = rows.positions[items]
        shown = {
            name: [_shortened(text) for text in cells.column.take(at).texts()]
            for name, cells in sides.items()
        }
        if self.standard is not None and self.standard.split:
            corpus, place = rows.corpus, self.standard.counts(rows)[items, 2].astype(np.intp)
            texts = corpus.references[corpus.starts[at] + place], corpus.outputs[rows.system][at]
            separator = " " * (self.standard.split is error_rates.by_word)
            shown["differences"] = [marked(*pair, separator) for pair in zip(*texts, strict=True)]
        return shown

    def arguments(self, rows: Items, needs: str) -> tuple[Any, Any]:
        sides = (rows.answers.gold, rows.answers.given)
        for cells in sides:
            if cells not in self._arguments:
                self._arguments[cells] = np.fromiter(as_given(cells), object, len(cells.texts))
        truth, answers = (self._arguments[cells][rows.positions] for cells in sides)
        return truth, answers


def _shortened(text: str | None) -> str | None:
    return text if text is None or len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."


def _defaults(inputs: Inputs) -> Sequence[str]:
    """Nobody expects a paragraph to match exactly, unless they named the task and no metric."""
    if "task" in inputs.schema.guessed and are_long(inputs.gold.columns["truth"]):
        return sorted(_DEFAULTS, key=lambda name: name != "token_f1")
    return _DEFAULTS


def prepare(inputs: Inputs, options: Options) -> Text:
    if "truth" not in inputs.gold.columns:
        raise InputError(f"There is no column of right answers. Name it with {keyword('truth')}.")
    gold = Cells(inputs.gold.columns["truth"])
    name, match = _match(options[MATCH])
    columns = [answer_column(system) for system in inputs.systems]
    corpus, asked = Corpus(gold, columns, options[TOKENIZE]), standards_among(options.metrics)
    if corpus.tokenize and not any(one.uses_tokenizer for one in asked.values()):
        raise InputError(
            f"{keyword('tokenize')} is for BLEU and ROUGE. Add one of them with "
            f"{keyword('metrics')}, or leave it out."
        )
    systems = {
        system.system: Items(
            positions=np.arange(len(inputs.gold)),
            answers=Answers(gold, Cells(columns[place])),
            corpus=corpus,
            system=place,
            match=match,
            weights=weights_of(inputs.gold),
        )
        for place, system in enumerate(inputs.systems)
    }
    first = next(iter(options.metrics), None)
    deciding = _comparison(first) if isinstance(first, str) else None
    declared = (CATALOGUE.declaration(one) for one in options.metrics if isinstance(one, str))
    if any(one and one.needs == SAMPLES for one in declared):
        systems = {s.system: _tried(systems[s.system], s, inputs) for s in inputs.systems}
    signatures = {name: exhibits.signature(corpus, one) for name, one in asked.items()}
    return Text(
        systems=systems,
        items=inputs.gold,
        defaults=_defaults(inputs) if options[MATCH] is None else (_SUCCESS,),
        unit="item",
        findings=[] if asked else list(_about_gold(gold)),
        about={"signatures": signatures} if asked else {},
        standard=standard_of(first),
        match_name=name,
        deciding=match if deciding is None else deciding.function,
    )


def _comparison(name: str) -> Metric | None:
    """The metric of this name, if it gives each answer a credit from 0 to 1."""
    metric = CATALOGUE.find(name)
    other = metric is None or metric.name == _SUCCESS or metric.needs == SAMPLES
    return None if other or standard_of(name) else metric


def _tried(items: Items, system: Predictions, inputs: Inputs) -> Items:
    """With the samples of each row's item, of which one may fill several rows."""
    passed = items.match(items) == 1
    if "sample" not in system.columns:
        return replace(items, tries=np.ones(len(items)), passes=passed.astype(np.float64))
    item = inputs.gold.columns["id"].keys().codes
    sample = system.columns["sample"].numbers()
    first = np.unique(np.column_stack([item, sample]), axis=0, return_index=True)[1]
    tries, passes = (
        np.bincount(item[first], own[first]).astype(np.float64)[item]
        for own in (np.ones(len(item)), passed)
    )
    return replace(items, tries=tries, passes=passes)


def _match(wanted: Any) -> tuple[str, Match]:
    if isinstance(wanted, str) and ":" in wanted:
        wanted = user_code.load(wanted)
    if callable(wanted):
        return getattr(wanted, "__name__", "own").strip("<>"), own_match(wanted)
    name, at, argument = str("exact" if wanted is None else wanted).strip().partition("@")
    metric = _comparison(_SHORT_NAMES.get(name.casefold(), name) + at + argument)
    if metric is None:
        others = (one for one in CATALOGUE if one.needs != SAMPLES and not standard_of(one.name))
        known = [one.spelling for one in others if one.name != _SUCCESS]
        raise InputError(
            f"There is no comparison {quoted(wanted)}.{suggestion(name, known)} Choose one of "
            f"{listed(known, most=len(known))}, or name a function as file.py:name."
        )
    return metric.name, metric.function


def _about_gold(gold: Cells) -> Iterator[Finding]:
    if count := int((gold.is_list & ~gold.is_record).sum()):
        yield SEVERAL_ANSWERS(
            f"The gold is a list for {counted(count, 'item')}. An answer counts by its best match "
            "in the list, except that set_overlap takes the list as the set.",
            evidence={"rows": count},
        )


TEXT = Task(
    name="text",
    topic="Language models and text",
    catalogue=CATALOGUE,
    prepare=prepare,
    recognises=are_sentences,
    format=Format(recognises=are_files_of_sentences),
    options=(MATCH, TOKENIZE, NA),
    samples="numbered",
    checks=(empty_answers,),
    cells="texts",
    streaming=Streaming(),
)
