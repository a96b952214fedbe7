"""Presents a Result. Computes no statistic."""
