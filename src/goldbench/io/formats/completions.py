"""What a language model's reply says: its answer, how it ended, and what it cost.

The bodies are those of OpenAI's chat, completions and Responses APIs, which many servers speak.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, Self

from goldbench.core.errors import counted
from goldbench.core.findings import FindingType
from goldbench.core.result import Finding
from goldbench.io.paths import dig

ANSWERS_CUT_OFF = FindingType(
    "answers-cut-off",
    "warning",
    "Replies were cut off by the limit on tokens.",
    "Raise max_tokens.",
)
ANSWERS_REFUSED = FindingType(
    "answers-refused", "warning", "Prompts or replies were refused or filtered."
)
ANSWERS_ENDED_ODDLY = FindingType(
    "answers-ended-oddly",
    "warning",
    "Replies have a finish reason that is not known, and were scored as they are.",
    "Look up that finish reason in the server's manual.",
)

Ending = Literal["normal", "cut off", "refused", "broken off", "unknown"]
# Every server has finish reasons of its own, so they are told by their words. The first fit counts.
_ENDINGS: dict[Ending, str] = {
    "broken off": "error|abort|cancel|resource|overload|time_?out|interrupt|fail|unavailable",
    "cut off": "length|max_|limit|window",
    "refused": "refus|filter|safety|policy|guardrail|sensitive|block|prohibit|recitation|moderat",
    "normal": r"^$|stop|eos|^end|^complete|^finish|^normal|^done|^tool|^function",
}
_FILTER_CODES = re.compile(
    r"(?i)content_?(filter|policy)|policy_?violation|invalid_prompt|moderation|inspection_failed"
)
_TAGS = "think|thinking|thought|reasoning"
# A chat template may open the block itself, and a limit on tokens may leave it open.
_THINKING = re.compile(
    rf"(?is)\A\s*[<\[]({_TAGS})[>\]].*?(?:[<\[]/\1[>\]]|\Z)|\A(?:(?!<think>).)*?</think>"
)
_FINDINGS: dict[Ending, tuple[FindingType, str]] = {
    "cut off": (ANSWERS_CUT_OFF, "cut off by the limit on tokens"),
    "refused": (ANSWERS_REFUSED, "refused or filtered"),
    "unknown": (ANSWERS_ENDED_ODDLY, "with an unknown finish reason"),
}


@dataclass(frozen=True)
class Reply:
    """One reply of a language model. Saved answers hold these fields, under these names."""

    text: str | None
    """With any block of thinking. Tool calls are JSON."""
    ending: str | None
    """The finish reason, as the server wrote it."""
    prompt_tokens: int | None
    completion_tokens: int | None
    """Those of hidden reasoning too."""
    seconds: float
    cached_tokens: int = 0
    """Those of the prompt that the server had in its cache."""
    served: str | None = None
    """The model, as the server names it."""

    @classmethod
    def of(cls, body: Any, seconds: float = 0) -> Self | None:
        """None if the body is no reply. An error by which a filter refuses the prompt is one."""
        if is_filtered(body):
            return cls(None, "content_filter", 0, 0, seconds)
        if isinstance(choice := dig(body, "choices[0]"), dict):
            found = _of_choice(choice)
        else:
            found = _of_output(body) if isinstance(dig(body, "output"), list) else None
        if found is None:
            return None
        read = _count(body, "prompt_tokens", "input_tokens")
        written = _count(body, "completion_tokens", "output_tokens")
        if read is not None and written is not None:
            # Some servers count reasoning in the total alone.
            written = max(written, (_count(body, "total_tokens") or 0) - read)
        details = ("prompt_tokens_details.cached_tokens", "input_tokens_details.cached_tokens")
        cached = _count(body, *details, "prompt_cache_hit_tokens") or 0
        served = dig(body, "model")
        return cls(*found, read, written, seconds, cached, served and str(served))

    @property
    def how_ended(self) -> Ending:
        reason = (self.ending or "").casefold()
        return next((kind for kind, own in _ENDINGS.items() if re.search(own, reason)), "unknown")

    @property
    def answer(self) -> str:
        """The text that follows any thinking."""
        return _THINKING.sub("", self.text or "", count=1).strip()


def is_filtered(body: Any) -> bool:
    """Whether an error says that a content filter refused the prompt."""
    codes = (dig(body, f"error.{path}") for path in ("code", "type", "innererror.code"))
    flagged = dig(body, "error.metadata.flagged_input") is not None
    return flagged or any(isinstance(code, str) and _FILTER_CODES.search(code) for code in codes)


def ending_findings(system: str, replies: Sequence[Reply]) -> Iterator[Finding]:
    """A finding for each way other than the normal one in which some replies ended."""
    endings = [reply.how_ended for reply in replies]
    for ending, (kind, fate) in _FINDINGS.items():
        if count := endings.count(ending):
            reason = replies[endings.index(ending)].ending
            yield kind.doubt(
                f"Of the answers of {system}, {count:,} in {len(replies):,} came back {fate} "
                f"({reason}).",
                evidence={"system": system, "replies": count},
                note=f"{system} had {counted(count, 'answer')} {fate}",
                system=system,
            )


def _of_choice(choice: dict[str, Any]) -> tuple[str | None, str | None] | None:
    message, reason = choice.get("message"), choice.get("finish_reason")
    reason = reason and str(reason)
    if not isinstance(message, dict):
        text = choice.get("text")
        return (text, reason) if isinstance(text, str) or reason else None
    if isinstance(text := message.get("content"), list):
        text = "".join(str(dig(part, "text")) for part in text if dig(part, "type") == "text")
    calls = [dig(call, "function") for call in _listed(message.get("tool_calls"))]
    if calls := [one for one in (*calls, message.get("function_call")) if isinstance(one, dict)]:
        text = _calls_as_json(calls)
    return None if text is None else str(text), "refusal" if message.get("refusal") else reason


def _of_output(body: dict[str, Any]) -> tuple[str | None, str | None]:
    parts = [part for item in body["output"] for part in _listed(dig(item, "content"))]
    text = "".join(str(dig(one, "text")) for one in parts if dig(one, "type") == "output_text")
    calls = [item for item in body["output"] if dig(item, "type") == "function_call"]
    reason = dig(body, "incomplete_details.reason") or body.get("status")
    reason = "refusal" if any(dig(part, "type") == "refusal" for part in parts) else reason
    return _calls_as_json(calls) if calls else text or None, reason and str(reason)


def _calls_as_json(calls: Sequence[dict[str, Any]]) -> str:
    """Arguments that are no JSON stay text, and so match no gold."""
    answers = [{"name": call.get("name"), "arguments": call.get("arguments")} for call in calls]
    for answer in answers:
        with suppress(ValueError, TypeError, RecursionError):
            answer["arguments"] = json.loads(answer["arguments"] or "{}")
    return json.dumps(answers[0] if len(answers) == 1 else answers, ensure_ascii=False)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _count(body: Any, *paths: str) -> int | None:
    counts = (dig(body, f"usage.{path}") for path in paths)
    return next((count for count in counts if isinstance(count, int)), None)
