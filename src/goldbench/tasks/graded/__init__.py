"""Items that already have their grades, such as a test passed, a judge's score or a cost."""
