"""Scoring rows that never meet: in parts, batches or shards, of which only sums are kept."""
