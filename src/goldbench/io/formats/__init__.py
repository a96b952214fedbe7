"""Each kind of file or object, as a `Table`. A format picks no id and joins nothing."""
