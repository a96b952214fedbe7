"""Runs the command, for `python -m goldbench`."""

from goldbench.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
