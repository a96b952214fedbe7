"""Whether annotators agree, what their consensus is, and how good a human is."""
