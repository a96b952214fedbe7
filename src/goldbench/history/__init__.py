"""Past results, and the gate that tests against them."""
