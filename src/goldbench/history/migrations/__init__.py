"""All that knows an older format: of the store, and of a saved result."""
