"""Judgments and runs: TREC files, BEIR's TSV, tables and nested dicts."""
