"""Training and test sets, and the guards against leakage between them."""
