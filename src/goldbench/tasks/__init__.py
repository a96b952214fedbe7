"""What can be evaluated: each task's checks, tallies, metrics and curves. Knows no file."""
