"""Typed columns: cells read as numbers, classes, ids, lists or times."""
