"""Boxes: COCO JSON, tables with a row for each box, and lists with an entry for each image."""
