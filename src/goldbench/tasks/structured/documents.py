"""JSON text as its leaf fields, in which key order, spacing and spelling no longer show."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

from goldbench.io.limits import DEEPEST_NESTING

_FENCE_OPENING = re.compile(r"(`{3,}|~{3,})[ \t]*(?:json\w*)?", re.IGNORECASE)
_CALL_KEYS = frozenset({"name", "arguments", "function", "type", "id", "call_id", "index"})
_TOO_DEEP = f"is nested deeper than the limit of {DEEPEST_NESTING} levels"

# pandas writes NaN where a value is absent. Infinity stays a number.
_decode = json.JSONDecoder(
    parse_constant=lambda name: None if name == "NaN" else float(name)
).decode


class NotJsonError(ValueError):
    """A text cannot be read as JSON. The message is a clause, such as "is not JSON"."""


class Constant(Enum):
    """Leaves that Python would take for 1 and 0, or could not hash."""

    TRUE = "true"
    FALSE = "false"
    EMPTY_LIST = "[]"
    EMPTY_OBJECT = "{}"


class Path:
    """A place in a document. Each is made once, so paths compare by identity."""

    __slots__ = ("children", "depth", "field", "fields", "name")

    def __init__(self, fields: dict[str, int], name: str = "", depth: int = 0) -> None:
        self.fields, self.name, self.depth = fields, name, depth
        self.field = fields.setdefault(name, len(fields))
        """The code of its name, which the positions of a list share."""
        self.children: dict[str | int, Path] = {}

    def child(self, step: str | int) -> "Path":
        """The path of a key of this object, or of a position of this list."""
        if step not in self.children:
            if self.depth == DEEPEST_NESTING:
                raise NotJsonError(_TOO_DEEP)
            part = "[]" if isinstance(step, int) else "." * bool(self.name) + printable(step)
            self.children[step] = Path(self.fields, self.name + part, self.depth + 1)
        return self.children[step]


Leaves = dict[Path, Any]


class Document(NamedTuple):
    """A JSON value, as the leaves of each of its tool calls or else of the whole."""

    parts: list[Leaves]
    """`[]` has none."""
    is_calls: bool = False

    def equals(self, other: "Document") -> bool:
        """Whether both have the same value. Only tool calls may come in another order."""
        if len(self.parts) < 2:
            return self.parts == other.parts
        ours, theirs = (Counter(frozenset(p.items()) for p in one.parts) for one in (self, other))
        return ours == theirs


@dataclass(frozen=True)
class Parser:
    """Reads texts as documents that share their paths, and each distinct text only once."""

    root: Path
    known: dict[str, Document | str]

    @classmethod
    def new(cls) -> "Parser":
        return cls(Path({}), {})

    def branch(self) -> "Parser":
        """A parser that knows all this one does, and whose own documents are freed with it."""
        return Parser(self.root, dict(self.known))

    def read(self, text: str) -> Document | str:
        """The document, or else a clause that says what is wrong with the text."""
        if (found := self.known.get(text)) is None:
            try:
                found = self._document(value_of(text))
            except NotJsonError as error:
                found = str(error)
            self.known[text] = found
        return found

    def _document(self, value: Any) -> Document:
        members = value if type(value) is list else [value]
        if all(map(_is_call, members)):
            return Document([self._leaves(_plain_call(call)) for call in members], is_calls=True)
        return Document([self._leaves(value)])

    def _leaves(self, value: Any) -> Leaves:
        leaves: Leaves = {}
        if type(value) in (dict, list):
            _add_leaves(leaves, value, self.root)
        else:
            leaves[self.root] = Constant(str(value).lower()) if type(value) is bool else value
        return leaves


def value_of(text: str) -> Any:
    """The value of a JSON text, which may stand in a Markdown code fence."""
    text = text.strip().removeprefix("\ufeff")
    if (fence := _FENCE_OPENING.match(text)) and text.endswith(fence[1]):
        text = text[fence.end() : -len(fence[1])]
    try:
        return _decode(text)
    except RecursionError as error:
        raise NotJsonError(_TOO_DEEP) from error
    except ValueError as error:
        raise NotJsonError("is not JSON") from error


def printable(text: str) -> str:
    """With half of a surrogate pair, which JSON allows and no file can hold, as its escape."""
    return text.encode(errors="backslashreplace").decode()


def _add_leaves(leaves: Leaves, container: Any, path: Path) -> None:
    children, is_object = path.children, type(container) is dict
    for step, value in container.items() if is_object else enumerate(container):
        # Columnar files and strict schemas write null for every key that a record lacks.
        if value is None and is_object:
            continue
        child, kind = children.get(step) or path.child(step), type(value)
        if kind is bool:
            leaves[child] = Constant.TRUE if value else Constant.FALSE
        elif kind is dict or kind is list:
            before = len(leaves)
            _add_leaves(leaves, value, child)
            if len(leaves) == before:
                leaves[child] = Constant.EMPTY_OBJECT if kind is dict else Constant.EMPTY_LIST
        else:
            leaves[child] = value


def _is_call(value: Any) -> bool:
    if type(value) is not dict or not value.keys() <= _CALL_KEYS:
        return False
    wrapped = type(value.get("function")) is dict
    call = value["function"] if wrapped else value
    if type(call.get("name")) is not str or "arguments" not in call:
        return False
    arguments = call["arguments"]
    if type(arguments) is str:
        return wrapped or arguments.lstrip()[:1] in ("{", "")
    return arguments is None or type(arguments) is dict


def _plain_call(value: dict[str, Any]) -> dict[str, Any]:
    """A call's name and arguments, without the id and the wrapping that an API adds."""
    call = value["function"] if type(value.get("function")) is dict else value
    arguments = call["arguments"]
    if type(arguments) is str:
        arguments = value_of(arguments) if arguments.strip() else None
    if type(arguments) is dict and all(one is None for one in arguments.values()):
        arguments = None
    return {"name": call["name"], "arguments": arguments}
