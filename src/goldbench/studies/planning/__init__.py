"""Plans the labelling of a pool of predictions: how many labels, and for which items."""
