"""Blanking secrets in what a server says, in the spellings that servers repeat them in."""

import base64
import html
import json
import re
from collections.abc import Iterable
from typing import Any

from goldbench.core.errors import counted
from goldbench.core.findings import FindingType
from goldbench.core.result import Finding

SECRET_IN_ANSWER = FindingType(
    "secret-in-answer",
    "warning",
    "An answer repeated a secret, which was blanked.",
    "Values from the environment count as secrets. Write any other in the file itself.",
)

BLANK = "***"
_LONGEST_MESSAGE = 2000
# A shorter value, such as a port or the placeholder key of a local server, may be a real answer.
_SHORTEST_IN_ANSWERS = 12


class Secrets:
    """Redacts secrets such as API keys from a server's errors and answers, even when encoded."""

    def __init__(self, values: Iterable[str]) -> None:
        longest_first = sorted(set(filter(None, values)), key=len, reverse=True)
        self._any = _pattern(longest_first)
        long = [one for one in longest_first if len(one) >= _SHORTEST_IN_ANSWERS]
        self._long, self._has_long = _pattern(long), bool(long)

    def from_message(self, text: str) -> str:
        """An error's text, blanked and then cut short."""
        return self._any.sub(BLANK, text[: 100 * _LONGEST_MESSAGE])[:_LONGEST_MESSAGE]

    def from_answer(self, answer: Any) -> Any:
        """Any JSON value. One that holds no secret comes back as the same object."""
        if not self._has_long:
            return answer
        text = answer if isinstance(answer, str) else json.dumps(answer)
        if not self._long.search(text):
            return answer
        # Inside a list or an object, a blank in place of a number would leave no valid JSON.
        return self._long.sub(BLANK, text) if isinstance(answer, str) else None


def blanked_answers(system: str, count: int) -> list[Finding]:
    """A warning that secrets were redacted from `count` of a system's answers, if from any."""
    if not count:
        return []
    note = f"a secret was blanked in {counted(count, 'answer')} of {system}"
    message = f"{counted(count, 'answer')} of {system} repeated a secret, which was blanked."
    evidence = {"system": system, "answers": count}
    return [SECRET_IN_ANSWER.doubt(message, evidence=evidence, note=note, system=system)]


def _pattern(values: Iterable[str]) -> re.Pattern[str]:
    forms = (form for one in values for form in ("".join(map(_escapes, one)), *_in_base64(one)))
    return re.compile("|".join(forms) or r"\A(?!)")


def _escapes(character: str) -> str:
    """A pattern for a character as it is, or escaped for a URL (once or twice), JSON or HTML."""
    if character.isascii() and character.isalnum():
        return character
    data, code = character.encode(errors="replace"), ord(character)
    spellings = [
        "".join(f"%(?:25)?{byte:02x}" for byte in data),
        rf"\\{{1,2}}u{code:04x}|&#0*{code};|&#x0*{code:x};",
        re.escape(html.escape(character)),
        re.escape(json.dumps(character)[1:-1]),
        r"\\{0,3}" + ("[ +]" if character in " +" else re.escape(character)),
    ]
    return f"(?i:{'|'.join(spellings)})"


def _in_base64(value: str) -> Iterable[str]:
    """Patterns for a secret inside Base64 text.

    Its encoding depends on how many bytes come before it, as a user's name does in Basic.
    """
    data = value.encode(errors="replace")
    for before in range(3):
        coded = base64.b64encode(bytes(before) + data).decode()
        # The characters at either end also carry bits of the neighbours.
        own = coded[(8 * before + 5) // 6 : 8 * (before + len(data)) // 6]
        if len(own) >= 8:
            either = {"+": f"(?:-|{_escapes('+')})", "/": f"(?:_|{_escapes('/')})"}
            yield "".join(either.get(character, character) for character in own)
