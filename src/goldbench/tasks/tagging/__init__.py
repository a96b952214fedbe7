"""Tagging: a label for each token, such as its part of speech. The unit is the sentence."""
