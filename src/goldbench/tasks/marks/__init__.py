"""What detection and spans share. A mark is a box or a span, and an item holds any number."""
