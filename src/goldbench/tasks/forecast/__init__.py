"""Forecasts: a number for each series and time, made before that time."""
