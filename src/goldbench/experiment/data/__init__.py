"""A benchmark's data: from the user's account of it to features and a gold standard."""
