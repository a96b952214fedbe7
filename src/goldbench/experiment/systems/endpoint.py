"""A model behind HTTP, in the JSON of MLflow's `/invocations`."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from goldbench.core.errors import counted
from goldbench.core.result_json import plain
from goldbench.experiment.http.client import Client, Connection, Traffic, usage_of
from goldbench.experiment.http.secrets import blanked_answers
from goldbench.experiment.systems.batches import Batches
from goldbench.experiment.systems.protocol import ItemFault, System, Trial
from goldbench.experiment.usage import Usage

LARGEST_REPLY = 256 * 2**20


@dataclass(frozen=True, kw_only=True)
class Endpoint(System):
    """A system that is a model served over HTTP, sent batches of rows in MLflow's JSON format."""

    client: Client
    params: Mapping[str, Any]
    batch: int

    def answer(self, trial: Trial) -> tuple[list[Any], Usage]:
        cells: pl.DataFrame = trial.features
        batches = Batches(len(cells), self.batch, tolerated=trial.tolerates_gaps)
        lines = [f"[{', '.join(row)}]" for row in cells.iter_rows()] or ["[]"] * len(cells)
        params = f', "params": {json.dumps(plain(self.params))}' if self.params else ""
        latencies, traffic, blanked = list[float](), list[Traffic](), list[int]()

        def ask(connection: Connection, rows: range) -> list[Any]:
            data = ", ".join(lines[rows.start : rows.stop])
            table = f'{{"columns": {json.dumps(cells.columns)}, "data": [{data}]}}'
            reply = connection.post(f'{{"dataframe_split": {table}{params}}}'.encode())
            latencies.append(reply.seconds)
            answers = self._answers(reply.content, len(rows))
            safe = list(map(self.client.address.secrets.from_answer, answers))
            blanked.extend(row for row, a, b in zip(rows, answers, safe, strict=True) if a is not b)
            return safe

        start = time.perf_counter()
        done = self.client.each(
            lambda connection, rows: batches.answers(partial(ask, connection), rows),
            batches.each,
            traffic,
            self.name,
        )
        return [answer for rows in batches.each for answer in done[rows]], usage_of(
            traffic,
            predict_seconds=time.perf_counter() - start,
            latencies=latencies,
            unanswered=batches.faults.causes(),
            findings=blanked_answers(self.name, len(blanked)),
        )

    def _answers(self, content: bytes, rows: int) -> list[Any]:
        try:
            reply = json.loads(content)
        except (ValueError, RecursionError):
            reply = None
        answers = reply.get("predictions") if isinstance(reply, dict) else reply
        if not isinstance(answers, list):
            raise ItemFault(
                "the server's answer holds no list of predictions",
                self.client.address.secrets.from_message(content.decode(errors="replace")),
                'Have it answer with JSON such as {"predictions": [...]}.',
            )
        if len(answers) != rows:
            raise ItemFault(
                f"the server gave {counted(len(answers), 'prediction')} for {counted(rows, 'row')}"
            )
        return answers
