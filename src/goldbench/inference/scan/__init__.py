"""Scan statistics: the worst of very many overlapping subsets, and whether it is beyond chance."""
