"""A toy RAG system over a made-up shop's rules: it finds passages, and answers from the best."""

import json
import re
from pathlib import Path

PASSAGES = json.loads(Path(__file__).with_name("passages.json").read_text())


def terms(text, stem):
    words = re.findall(r"[a-z]{4,}", text.lower())
    return {word[:4] if stem else word for word in words}


def search(question, stem):
    """The passages' names with their scores, the best first."""
    asked = terms(question, stem)
    scores = {name: len(asked & terms(text, stem)) for name, text in PASSAGES.items()}
    return sorted(scores.items(), key=lambda pair: -pair[1])


def retrieve(rows, stem):
    """For each question, the names of three passages in ranked order."""
    return [[name for name, _ in search(question, stem)[:3]] for question in rows["question"]]


def answer(rows, stem):
    """For each question a record: the answer, and the context that it was drawn from."""
    contexts = [PASSAGES[names[0]] for names in retrieve(rows, stem)]
    return [{"prediction": re.search(r"\d+", text)[0], "context": text} for text in contexts]
