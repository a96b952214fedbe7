"""Checks on a gold standard and on the people who made it."""
