"""Spans: CoNLL files, lists and tables of tags, and offsets."""
