"""Multilabel classification: any number of labels for each row."""
