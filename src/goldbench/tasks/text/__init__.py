"""Answers that can be partly right: the success rate is the mean of c(expected, produced)."""
