"""Frozen data that every other part shares."""
