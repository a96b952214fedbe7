"""What a column's name says that its values stand for: an entity, a category or a time."""

import re
from typing import Literal

from goldbench.io.names import words_of

Meaning = Literal["id", "entity", "category", "time"]

_IDS = {"id", "ids", "uuid", "uid", "guid", "idcode", "idnum", "identifier", "nr", "mrn", "sku"}
_SUFFIXES = {*_IDS, "no", "num", "number", "code", "name", "key", "idx", "index", "hash", "ref"}
_PEOPLE = {
    *("patient", "subject", "subj", "participant", "respondent", "person", "individual", "user"),
    *("customer", "client", "account", "visitor", "member", "student", "pupil", "teacher"),
    *("employee", "worker", "player", "driver", "doctor", "physician", "speaker", "spk", "author"),
    *("writer", "signer", "rater", "annotator", "reviewer", "judge", "voter", "seller", "donor"),
    *("household", "family", "animal", "mouse", "rat", "child", "email"),
}
_PLACES = {
    *("hospital", "clinic", "site", "center", "centre", "school", "classroom", "village", "farm"),
    *("store", "shop", "outlet", "merchant", "firm", "company", "station", "building", "group"),
    *("cluster", "unit", "batch", "device", "machine", "sensor", "engine", "vehicle", "ticker"),
}
_ITEMS = {
    *("item", "product", "movie", "question", "prompt", "query", "problem", "passage", "context"),
    *("premise", "text", "sentence", "document", "doc", "article", "conversation", "dialogue"),
    *("dialog", "thread", "session", "episode", "video", "recording", "scene", "scan", "slide"),
    *("image", "study", "series", "molecule", "scaffold", "protein", "match", "game"),
}
_ENTITIES = _PEOPLE | _PLACES | _ITEMS
_CATEGORIES = {
    *("category", "cat", "class", "label", "target", "type", "kind", "genre", "topic", "domain"),
    *("language", "lang", "locale", "dataset", "subset", "suite", "benchmark", "source", "split"),
    *("fold", "status", "level", "grade", "tier", "rating", "difficulty", "segment", "channel"),
    *("country", "state", "region", "city", "province", "county", "age", "sex", "gender", "race"),
    *("education", "occupation", "industry", "sector", "species", "color", "colour", "size"),
    *("model", "system", "method", "version", "variant", "arm", "condition", "treatment", "dose"),
    *("seed", "run", "trial", "rep", "repeat", "epoch", "step", "turn", "position", "rank"),
    *("horizon", "visit", "wave", "weekday", "dow", "season", "bin", "decile", "count", "length"),
}
_TIMES = {
    *("date", "datetime", "timestamp", "time", "ts", "ds", "dt", "t", "at", "period"),
    *("year", "quarter", "month", "week", "day", "hour", "minute"),
}
_NO_NAMES = {"n", "num", "number", "is", "has", "same", "new", "total", "per", "birth", "dob"}
"""A word that makes a count, a flag or an attribute of the noun beside it."""
_SHORT_ID = re.compile(r"(p|q|s|c|f|g|hh|sub|fam)id")


def meaning_of(name: str) -> Meaning | None:
    """`userId` holds ids, `patient` an entity, and `patient_type` or `class_id` a category."""
    words = [part for word in words_of(name) if not word.isdigit() for part in _parted(word)]
    nouns = [word for word in words if word not in _SUFFIXES]
    if not _NO_NAMES.isdisjoint(nouns) or (nouns and words[0] in _NO_NAMES):
        return "category"
    noun = nouns[-1] if nouns else None
    if noun in _TIMES:
        return "time"
    is_id = bool(words) and not _IDS.isdisjoint([words[0], words[-1]])
    if noun in _CATEGORIES or (noun == "group" and not _CATEGORIES.isdisjoint(nouns)):
        # A visit or a segment with an id of its own is one of many.
        return "id" if is_id and noun in ("visit", "segment") else "category"
    if is_id or (noun is not None and _SHORT_ID.fullmatch(noun)):
        return "id"
    if noun in _ENTITIES:
        return "entity" if len(nouns) == len(words) else "id"
    return "category" if noun == "task" else None


def _parted(word: str) -> list[str]:
    """`userid` is `user` and `id`."""
    for suffix in ("id", "no", "name"):
        if word.removesuffix(suffix) in _ENTITIES - {word}:
            return [word.removesuffix(suffix), suffix]
    return [word]
