"""Files and frames in, core data out."""
