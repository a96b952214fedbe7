"""The public verbs: read, evaluate, wrap in a Report."""
