"""Retrieval: a ranked list of documents for each query, against graded judgments."""
