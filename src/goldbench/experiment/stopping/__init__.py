"""Runs that ask for items a round at a time, and stop once they have a verdict or no money."""
