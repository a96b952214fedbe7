"""The leader of a benchmark, refitted on all rows to be used elsewhere."""
