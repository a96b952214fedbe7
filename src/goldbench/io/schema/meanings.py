"""What a column's name says that its values stand for: an entity, a category or a time."""

import re
from typing import Literal

from goldbench.io.names import words_of

Meaning = Literal["id", "entity", "thing", "category", "repeat", "time"]
"""A `thing`, such as a device, may be one of many or one of a few kinds. A `repeat` numbers the
rows of one unit."""

_IDS = {"id", "ids", "uuid", "uid", "guid", "idcode", "idnum", "identifier", "nr", "mrn", "sku"}
_SUFFIXES = {*_IDS, "no", "nbr", "num", "number", "code", "name", "key", "idx", "index", "ref"}
_ENTITIES = {
    *("patient", "subject", "subj", "participant", "respondent", "person", "individual", "user"),
    *("customer", "cust", "client", "account", "visitor", "member", "student", "pupil", "teacher"),
    *("prof", "employee", "worker", "player", "driver", "doctor", "physician", "speaker", "spk"),
    *("author", "writer", "signer", "rater", "annotator", "reviewer", "judge", "voter", "seller"),
    *("donor", "household", "hospital", "clinic", "site", "center", "centre", "school"),
    *("classroom", "village", "farm", "store", "shop", "merchant", "firm", "station", "ticker"),
    *("question", "prompt", "query", "passage", "document", "doc", "article", "conversation"),
    *("dialogue", "dialog", "thread", "session", "episode", "encounter", "recording", "video"),
}
_THINGS = {
    *("group", "cluster", "unit", "batch", "case", "family", "child", "animal", "mouse", "rat"),
    *("company", "outlet", "building", "device", "machine", "sensor", "engine", "vehicle"),
    *("item", "product", "movie", "problem", "context", "premise", "text", "sentence", "input"),
    *("instruction", "scene", "scan", "slide", "image", "file", "filename", "repo", "email"),
    *("study", "series", "molecule", "scaffold", "protein", "match", "game", "symbol"),
}
_CATEGORIES = {
    *("category", "cat", "class", "label", "target", "type", "kind", "genre", "topic", "domain"),
    *("language", "lang", "locale", "dataset", "subset", "suite", "benchmark", "source", "split"),
    *("fold", "status", "level", "grade", "tier", "rating", "difficulty", "segment", "channel"),
    *("country", "state", "region", "city", "province", "county", "age", "sex", "gender", "race"),
    *("education", "occupation", "industry", "sector", "species", "color", "colour", "size"),
    *("model", "system", "method", "version", "variant", "arm", "condition", "treatment", "dose"),
    *("currency", "plan", "priority", "platform", "browser", "rank", "weekday", "dow", "season"),
    *("bin", "decile", "count", "length"),
}
_REPEATS = {
    *("seed", "run", "trial", "attempt", "rep", "repeat", "sample", "epoch", "step", "turn"),
    *("position", "horizon", "visit", "wave"),
}
_MAY_BE_MANY = {"source", "channel", "segment"}
"""Categories, unless they have ids and are many."""
TIME_WORDS = {
    *("date", "datetime", "timestamp", "time", "ts", "ds", "dt", "t", "at", "period"),
    *("year", "quarter", "month", "week", "day", "hour", "minute"),
}
_OF_AN_ATTRIBUTE = {
    *("n", "num", "number", "is", "has", "same", "new", "total", "per", "birth", "dob", "death"),
    *("in", "on", "to", "as", "since", "with", "years", "months", "days"),
}
"""Words that make a count, a flag or a measurement of the noun beside them."""
_SHORT_ID = re.compile(r"(p|q|s|c|f|g|hh|sub|fam|u?subj)id")


def meaning_of(name: str) -> Meaning | None:
    """`userId` holds ids, `patient` an entity, and `patient_type` or `class_id` a category."""
    words = [part for word in words_of(name) if not word.isdigit() for part in _parted(word)]
    nouns = [word for word in words if word not in _SUFFIXES]
    noun, suffixed = nouns[-1] if nouns else "", len(nouns) < len(words)
    if noun and not _OF_AN_ATTRIBUTE.isdisjoint([words[0], *nouns[:-1], *{noun} - {"on"}]):
        return "category"
    if noun in TIME_WORDS or noun == "on":
        return "time"
    if ends_in_id(name) and (noun in _REPEATS or noun in _MAY_BE_MANY):
        return None
    if noun in _CATEGORIES or noun in _REPEATS:
        return "category" if noun in _CATEGORIES else "repeat"
    if not _IDS.isdisjoint([*words[:1], *words[-1:]]) or _SHORT_ID.fullmatch(noun):
        return "id"
    if noun == "task" or (noun == "group" and len(nouns) > 1):
        return "category"
    if noun in _ENTITIES or noun in _THINGS:
        return "id" if suffixed else "entity" if noun in _ENTITIES else "thing"
    return None


def ends_in_id(name: str) -> bool:
    """Whether it is like `source_id`, whatever its noun."""
    return not _IDS.isdisjoint(words_of(name)[-1:])


def _parted(word: str) -> list[str]:
    """`userid` is `user` and `id`."""
    for suffix in ("id", "no", "name"):
        if (stem := word.removesuffix(suffix)) != word and (stem in _ENTITIES or stem in _THINGS):
            return [stem, suffix]
    return [word]
