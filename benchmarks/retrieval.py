"""A run of five million lines, scored from its file: `python -m benchmarks.retrieval`."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import pytrec_eval

import goldbench as gb
from benchmarks.harness import Race, race

QUERIES, DEPTH, JUDGED = 5000, 1000, 100
MEASURES = ["ndcg_cut.10", "map", "recip_rank", "P.10", "recall.100"]


def write_files(folder: Path) -> tuple[Path, Path]:
    """Scores have four decimals, so there are ties, and none that only float32 would see."""
    rng = np.random.default_rng(0)
    query = np.arange(QUERIES).repeat(DEPTH)
    rank = np.tile(np.arange(1, DEPTH + 1), QUERIES)
    number = rng.integers(9000, size=len(query)) * DEPTH + rng.permutation(DEPTH)[rank - 1]
    scores = -np.sort(-rng.gamma(4, 2, (QUERIES, DEPTH)))
    lines = pl.DataFrame({"query": query, "n": number, "rank": rank, "score": scores.ravel()})
    lines = lines.with_columns(document=pl.format("clueweb-{}", "n"))
    run = lines.select("query", pl.lit("Q0"), "document", "rank", "score", tag=pl.lit("bm25"))
    chance = 1 / np.sqrt(rank)
    pool = lines.filter(rng.random(len(rank)) < chance * QUERIES * JUDGED / chance.sum())
    grades = rng.choice([0, 0, 0, 1, 2], pool.height)
    qrels = pool.select("query", pl.lit(0), "document", grade=grades)
    paths = folder / "run.txt", folder / "qrels.txt"
    for frame, path in zip((run, qrels), paths, strict=True):
        frame.write_csv(path, separator=" ", include_header=False, float_precision=4)
    return paths


def main() -> list[Race]:
    with tempfile.TemporaryDirectory() as folder:
        run, qrels = write_files(Path(folder))

        def ours() -> float:
            return gb.score(data=run, gold=qrels, metrics=MEASURES)["AP"].value

        def theirs() -> float:
            with qrels.open() as judgments, run.open() as results:
                judge = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(judgments), MEASURES)
                values = judge.evaluate(pytrec_eval.parse_run(results))
            return float(np.mean([own["map"] for own in values.values()]))

        work = "5M-line run from its file, 5 metrics with intervals"
        return [race(work, ours, "pytrec_eval, no intervals", theirs, target=2.5)]


if __name__ == "__main__":
    main()
