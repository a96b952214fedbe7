"""The kinds of system that a benchmark can run, each behind `protocol.System`."""
