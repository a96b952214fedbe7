"""Labelling only some of the items: which ones, and what their labels say of all."""
