"""Survival: a risk for each row, against a time to an event that may be right-censored."""
