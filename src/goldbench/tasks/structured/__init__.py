"""Structured answers: JSON records and tool calls, compared by value and field by field."""
