"""A chat model as a system of a benchmark."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from goldbench.core.errors import InputError, counted, keyword, quoted
from goldbench.core.findings import FindingType
from goldbench.core.result import Finding
from goldbench.experiment.chat.model import Asked, ChatModel
from goldbench.experiment.chat.prompt import Message, conversation_in
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.systems.answers import REPLY, ByRole, sample_column
from goldbench.experiment.systems.batches import TOLERATE
from goldbench.experiment.systems.protocol import System, SystemFault, Trial
from goldbench.experiment.usage import ITEMS_FAILED, Usage
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.text_column import TextColumn
from goldbench.io.columns.verbatim import NO_ANSWER, raw
from goldbench.io.names import folded
from goldbench.tasks.registry import task_named

ANSWERS_NOT_FOUND = FindingType(
    "answers-not-found",
    "warning",
    "Replies held no answer of the expected form.",
    "Check the prompt, extract and max_tokens.",
)
SAMPLES_ALIKE = FindingType(
    "samples-alike",
    "warning",
    "Several samples were drawn at temperature 0, so they cannot differ much.",
    "Raise the temperature.",
)

NO_CLASS = "(no answer)"
AGAIN = f"The other answers are saved, so {keyword('resume', True)} asks only for these."


@dataclass(frozen=True, kw_only=True)
class Chat(System):
    """A system that answers each test row by prompting a chat model."""

    model: ChatModel

    @property
    def is_priced(self) -> bool:
        return self.model.price is not None

    @property
    def asked(self) -> Collection[str]:
        return sorted(self.model.prompt.fields)

    def check(self, data: Dataset) -> None:
        if data.gold_file is not None:
            raise InputError(
                f"it gives one text for each item, and {data.task} needs more. Call the model from "
                "a function that reads its reply."
            )
        cells, truth = data.forms["text"], raw(data.gold.columns["truth"])
        gold = {"truth", folded(data.used.get("truth", "truth"))} - set(map(folded, cells.columns))
        prompt = self.model.prompt
        for name in sorted(prompt.fields):
            is_copy = name in cells and len(cells) > 1 and cells[name].equals(truth)
            if folded(name) in gold or is_copy:
                raise InputError(
                    f"the prompt has {quoted('{' + name + '}')}, which holds the gold. That is a "
                    "leak: the model would be told the answer. Take it out."
                )
        prompt.check(cells.columns)
        if not prompt.fields:
            raise InputError("prompt is the same for every item. Put in a {column}.")
        if prompt.conversation is not None:
            _check_unanswered(prompt.messages(cells), truth)
        elif (
            prompt.user and prompt.user.fields and conversation_in(prompt.user.filled(cells[:1])[0])
        ):
            name = quoted(prompt.user.fields[0])
            raise InputError(
                f"the column {name} holds conversations, which prompt would send as one message. "
                f"Write messages = {name} in place of prompt."
            )

    def answer(self, trial: Trial) -> tuple[ByRole, Usage]:
        rows = len(trial.features)
        asked = self.model.ask(trial.features, self.samples)
        findings = list(failures(self.name, asked, tolerated=trial.tolerates_gaps))
        answers = [reply and self.model.answer_in(reply) for reply in asked.replies]
        blank = [at for at, reply in enumerate(asked.replies) if reply and answers[at] is None]
        task = task_named(trial.task)
        kind = task.learning.kind
        wrong = NO_CLASS if kind == "classes" else None if kind else NO_ANSWER
        for at in blank:
            answers[at] = wrong
        findings += self._without_answer(asked, blank, is_wrong=wrong is not None)
        if self.samples > 1 and self.model.params.get("temperature") == 0:
            message = (
                f"{self.name} draws {self.samples} samples at temperature 0, so they are alike."
            )
            findings.append(SAMPLES_ALIKE(message))
        output = ByRole()
        for sample in range(self.samples):
            own = pl.Series(answers[sample * rows : (sample + 1) * rows], dtype=pl.String)
            column = as_column(own, "prediction")
            if task.cells == "texts" and isinstance(column, TextColumn):
                column = column.verbatim()
            output[sample_column("prediction", sample)] = column
            texts = [one and one.text for one in asked.replies[sample * rows : (sample + 1) * rows]]
            output[sample_column(REPLY, sample)] = pl.Series(texts, dtype=pl.String)
        return output, replace(asked.usage, findings=[*findings, *asked.usage.findings])

    def _without_answer(
        self, asked: Asked, blank: Sequence[int], *, is_wrong: bool
    ) -> Iterator[Finding]:
        if not blank:
            return
        reply, count = asked.replies[blank[0]], len(blank)
        example = (
            f", such as one that ends {quoted(reply.text[-50:])}" if reply and reply.text else ""
        )
        lack = "are empty" if self.model.extract is None else "have nothing that extract matches"
        yield ANSWERS_NOT_FOUND.doubt(
            f"{count:,} of the {len(asked.replies):,} replies of {self.name} {lack}{example}. They "
            f"count as {'wrong' if is_wrong else 'missing'}.",
            evidence={"system": self.name, "replies": count},
            note=f"{self.name} gave no answer {counted(count, 'time')}",
            system=self.name,
        )


def _check_unanswered(conversations: Sequence[Sequence[Message]], truth: pl.Series) -> None:
    last = (turns[-1] for turns in conversations)
    given = [turn.get("content") if turn["role"] == "assistant" else None for turn in last]
    if count := sum(
        own is not None and own == gold for own, gold in zip(given, truth, strict=True)
    ):
        raise InputError(
            f"in {counted(count, 'row')}, the conversation ends with the gold as the assistant's "
            "turn. That is a leak: the model would be told the answer. Take that turn out."
        )


def failures(name: str, asked: Asked, *, tolerated: bool) -> Iterator[Finding]:
    """A finding on a chat model's failed requests. Raises unless they are `tolerated`."""
    if not asked.faults:
        return
    causes, count = Counter(fault.brief() for fault in asked.faults), len(asked.faults)
    cause = f"{count:,} of {counted(len(asked.replies), 'request')} failed"
    commonest = causes.most_common(1)[0][0].rstrip(".")
    if not tolerated:
        raise SystemFault(f"{cause}: {commonest}", remedy=f"{AGAIN} {TOLERATE}")
    yield ITEMS_FAILED.doubt(
        f"For {name}, {cause}: {commonest}.",
        f"They were left out or counted as wrong, as missing says. {AGAIN}",
        {"system": name, "items": count, "causes": dict(causes.most_common(5))},
        note=f"for {name}, {cause}",
    )
