"""Speed and validity, measured. Run one with `python -m benchmarks.NAME`."""
