"""Readers for tasks whose gold and predictions are not matched row by row."""
