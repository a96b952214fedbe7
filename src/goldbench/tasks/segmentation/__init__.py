"""Semantic segmentation: a class for each pixel or voxel. The unit is the image."""
