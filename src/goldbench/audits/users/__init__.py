"""Evaluation with users: pairwise preferences, and the arms of a usage log."""
