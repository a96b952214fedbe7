"""Resampling, intervals and significance tests. Knows no task."""
