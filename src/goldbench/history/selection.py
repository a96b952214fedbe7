"""Names of records, and which records a user means."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from numbers import Integral
from typing import Any

from goldbench.core.errors import InputError, quoted

_NUMBERED = re.compile(r"(.*)@([0-9]{1,18})")
_LONGEST_NAME = 200


def check_name(name: object) -> None:
    """Refuses a record name that is empty, too long, unprintable, or reads as a selection.

    A selection has a `*`, or ends like `@12`. Spaces at either end are refused too.
    """
    if not (
        isinstance(name, str)
        and 0 < len(name) <= _LONGEST_NAME
        and name.isprintable()
        and name == name.strip()
        and "*" not in name
        and not _NUMBERED.fullmatch(name)
    ):
        raise InputError(
            f"{quoted(name)} cannot name a record. Give up to {_LONGEST_NAME} printable "
            'characters, with no "*", no space at either end, and no "@" and number at the end.'
        )


def is_numbered(reference: str) -> bool:
    """Whether a reference names one record by its number, as `main@12` and `@12` do."""
    return _NUMBERED.fullmatch(reference) is not None


def stamp(moment: datetime) -> str:
    """A timestamp as ISO 8601 text in UTC, which sorts as time does."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


@dataclass(frozen=True, kw_only=True)
class Selection:
    """A filter on the store's records by name, time, commit, gold fingerprint and task."""

    name: str | None = None
    """`main`, `pr-*`, or one record by its number: `main@12` or `@12`."""
    since: str | date | None = None
    until: str | date | None = None
    commit: str | None = None
    gold: str | None = None
    task: str | None = None
    limit: int | None = None
    """Only so many of the newest. None and 0 stand for all."""

    def __post_init__(self) -> None:
        if self.limit is not None and not (
            isinstance(self.limit, Integral) and 0 <= self.limit < 2**63
        ):
            raise InputError(f"limit is {quoted(self.limit)}. Give a whole number, or 0 for all.")
        for name in ("name", "commit", "gold", "task"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, str) and value and value.isprintable()):
                raise InputError(
                    f"{name} is {quoted(value)}. Give printable text, or leave it out."
                )

    def where(self) -> tuple[str, list[Any]]:
        """A condition on the table `records`, and its parameters."""
        name, number = self.name, None
        if numbered := _NUMBERED.fullmatch(name or ""):
            name, number = numbered[1] or None, int(numbered[2])
        conditions = {
            "id = ?": number,
            "name GLOB ?": name and re.sub(r"[?\[]", r"[\g<0>]", name),
            "time >= ?": _moment("since", self.since, time.min),
            "time <= ?": _moment("until", self.until, time.max),
            "instr(git_commit, lower(?)) = 1": self.commit,
            "instr(gold, lower(?)) = 1": self.gold,
            "task = lower(?)": self.task,
        }
        given = {sql: value for sql, value in conditions.items() if value is not None}
        return " AND ".join(given) or "1", list(given.values())


def _moment(option: str, given: str | date | None, of_day: time) -> str | None:
    """The timestamp that `since` or `until` stands for.

    A bare date takes in its whole day. A time with no zone is in UTC, as listings are.
    """
    if given is None:
        return None
    text = str(given).strip()
    try:
        moment = datetime.fromisoformat(text)
        if len(text) <= len("2026-01-31"):
            moment = datetime.combine(moment, of_day)
        return stamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"{option} is {quoted(given)}. Give a date such as 2026-01-31, or 2026-01-31T14:00."
        ) from error
