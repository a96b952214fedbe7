"""Applies a task's metrics to systems, slices and folds. Names no task."""
