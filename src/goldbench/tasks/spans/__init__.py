"""Spans of text, such as named entities or chunks. The unit is the sentence or the document."""
