"""Running systems on folds: here, in worker processes or on a cluster, and keeping the answers."""
