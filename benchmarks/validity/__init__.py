"""Do the intervals cover, and do equal systems stay without a winner? A seeded simulation."""
