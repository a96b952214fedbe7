"""A system in use, watched period by period against a reference."""
