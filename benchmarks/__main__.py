"""Runs every benchmark of speed and memory, each in a process of its own."""

import subprocess
import sys

for job in (
    "scoring",
    "reading",
    "retrieval",
    "detection",
    "segmentation",
    "survival",
    "graded",
    "generated",
    "monitoring",
    "explaining",
    "growth",
    "running",
    "history",
    "auditing speed",
    "streaming",
):
    print(f"\n{job}", flush=True)
    subprocess.run([sys.executable, "-m", *f"benchmarks.{job}".split()], check=True)
