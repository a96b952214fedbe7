"""Trains and runs systems on controlled splits."""
