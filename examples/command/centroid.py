"""A nearest-centroid classifier as a command: centroid.py TRAIN TEST PREDICTIONS."""

import csv
import sys
from pathlib import Path
from statistics import fmean, pstdev


def read(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def values(rows, column):
    return [float(row[column]) for row in rows]


train, test = read(sys.argv[1]), read(sys.argv[2])
spreads = {column: pstdev(values(train, column)) for column in test[0] if column != "id"}
centroids = {}
for label in sorted({row["target"] for row in train}):
    members = [row for row in train if row["target"] == label]
    centroids[label] = {column: fmean(values(members, column)) for column in spreads}


def nearest(row):
    def distance(label):
        centre = centroids[label]
        return sum(((float(row[c]) - centre[c]) / spread) ** 2 for c, spread in spreads.items())

    return min(centroids, key=distance)


with Path(sys.argv[3]).open("w", encoding="utf-8", newline="") as file:
    csv.writer(file).writerows([("id", "prediction"), *((r["id"], nearest(r)) for r in test)])
