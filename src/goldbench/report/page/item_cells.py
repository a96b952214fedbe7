"""An item's cell as the browser shows it: as text, as a conversation's turns, or by field."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from goldbench.report.text import cell

_LONGEST_TEXT = 6000
_SHORTEST_PART = 200
_MOST_PARTS = 100

Shown = str | dict[str, list[tuple[str, str]]]


def shown(value: Any) -> Shown:
    """Text, or under `turns` or `fields` a list of names with their texts."""
    if isinstance(value, float) and abs(value) >= 1:
        # Rounded as a score is, a gold and a close answer would look the same.
        return f"{value:.7g}" if abs(value) < 1e7 else f"{value:.15g}"
    if not isinstance(value, str):
        return cell(value)
    if value.lstrip()[:1] in ("[", "{"):
        with suppress(ValueError, RecursionError):
            if parsed := json.loads(value):
                if isinstance(parsed, list) and all(map(_is_turn, parsed)):
                    return {"turns": _fitted([(_text(t["role"]), _said(t)) for t in parsed])}
                # A plain list, such as several references, has no field to name.
                if (fields := list(_fields(parsed, "")))[0][0] or len(fields) > 1:
                    return {"fields": _fitted(fields)}
    return _cut(value, _LONGEST_TEXT)


def _is_turn(value: Any) -> bool:
    return isinstance(value, dict) and {"role", "content"} <= value.keys()


def _said(turn: dict[str, Any]) -> str:
    """A turn's content, which may come in parts, and then whatever else it has, such as calls."""
    content = turn["content"]
    parts = content if isinstance(content, list) else [content] * (content is not None)
    texts = [_text(part.get("text", part) if isinstance(part, dict) else part) for part in parts]
    rest = (f"{k}: {_text(v)}" for k, v in turn.items() if v and k not in ("role", "content"))
    return "\n".join([*texts, *rest])


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _fields(value: Any, path: str) -> Iterator[tuple[str, str]]:
    """Each leaf as JSON, so that the number 1 and the text "1" can be told apart."""
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from _fields(inner, f"{path}.{key}" if path else key)
    elif isinstance(value, list) and any(isinstance(inner, dict | list) for inner in value):
        for at, inner in enumerate(value):
            yield from _fields(inner, f"{path}[{at}]")
    else:
        yield path, json.dumps(value, ensure_ascii=False)


def _fitted(parts: list[tuple[str, str]]) -> list[tuple[str, str]]:
    room = max(_SHORTEST_PART, 2 * _LONGEST_TEXT // len(parts))
    kept = [(_cut(name, _SHORTEST_PART), _cut(text, room)) for name, text in parts[:_MOST_PARTS]]
    if len(parts) > _MOST_PARTS:
        kept.append(("…", f"[{len(parts) - _MOST_PARTS:,} more left out]"))
    return kept


def _cut(text: str, most: int) -> str:
    """Without its middle, since an answer's conclusion comes last."""
    if len(text) <= most:
        return text
    half = most // 2
    return f"{text[:half]} [… {len(text) - 2 * half:,} characters left out …] {text[-half:]}"
