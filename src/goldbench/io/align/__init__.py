"""The only code that joins rows, pairs them by position, or applies the policy for gaps."""
