"""A record that is made part by part, in memory that does not grow with the rows."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any

from goldbench.core.errors import InputError
from goldbench.core.inputs import Inputs
from goldbench.core.options import Options
from goldbench.core.schema import Schema
from goldbench.history.packing import Packed, readers_of
from goldbench.scoring.fingerprint import Fingerprint
from goldbench.tasks.registry import choose_task

_NOTHING = Fingerprint(0, 0)


@dataclass
class Recording:
    """A record of a stream in the making: parts spooled to disk, with running fingerprints."""

    spool: IO[bytes]
    """A file with no name, of which a run that is cut short leaves nothing."""
    parts: list[dict[str, Any]] = field(default_factory=list)
    _places: dict[str, tuple[int, int]] = field(default_factory=dict)
    schema: Schema = field(default_factory=Schema)
    readers: int = 0o777
    _gold: Fingerprint = _NOTHING
    _answers: dict[str, Fingerprint] = field(default_factory=dict)

    def add(self, inputs: Inputs, options: Options) -> None:
        task, packed = choose_task(inputs, options.task), Packed()
        self.schema = self.schema if self.parts else inputs.schema
        self.readers &= readers_of(inputs)
        self._gold += Fingerprint.of(inputs.gold, task)
        for one in inputs.systems:
            own = Fingerprint.of_answers(one, inputs.gold, task)
            self._answers[one.system] = self._answers.get(one.system, _NOTHING) + own
        self.parts.append(packed.add_inputs(inputs))
        try:
            for digest, content in packed.files.items():
                self._places[digest] = self.spool.seek(0, os.SEEK_END), self.spool.write(content)
            self.spool.flush()
        except OSError as error:
            raise InputError(
                f"The record cannot be written: {error.strerror}. Make room on the store's disk."
            ) from error

    @property
    def gold(self) -> str:
        return str(self._gold)

    @property
    def answers(self) -> dict[str, str]:
        return {system: str(own) for system, own in self._answers.items()}

    def files(self) -> Iterator[tuple[str, bytes]]:
        for digest, (start, size) in self._places.items():
            self.spool.seek(start)
            yield digest, self.spool.read(size)
