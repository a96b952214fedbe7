"""Object detection: boxes with a class, and usually a score. The unit is the image."""
