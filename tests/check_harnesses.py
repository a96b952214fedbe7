"""Writes logs with the real Inspect and lm-evaluation-harness, and checks their summaries.

Its argument is a Python that has both. That one runs this file again, to write the logs.
"""

import json
import math
import os
import random
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

LANGUAGES = {"de": 0.8, "fi": 0.3, "sw": 0.55}
SUBJECTS = {"law": 40, "art": 12, "maths": 25}


def chance(*seed):
    return random.Random(str(seed)).random()


def write_inspect():
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput
    from inspect_ai.scorer import Score, accuracy, match, mean, scorer
    from inspect_ai.solver import solver

    @solver
    def guess(skill):
        async def solve(state, generate):
            right = chance(state.input_text, state.epoch) < skill
            state.output = ModelOutput.from_content("mockllm/model", "yes" if right else "no")
            return state

        return solve

    @scorer(metrics={"*": [mean()]})
    def rubric():
        async def score(state, target):
            right = state.output.completion == target.text
            cited = chance("cited", state.input_text, state.epoch) < 0.6
            value = {"correct": int(right), "cited": int(cited) if right else math.nan}
            return Score(value=value, explanation="By the rubric.")

        return score

    @scorer(metrics=[accuracy()])
    def moody():
        async def score(state, target):
            mood = chance("mood", state.input_text, state.epoch)
            return Score(value=math.nan if mood < 0.3 else "C" if mood < 0.7 else "I")

        return score

    @inspect_ai.task
    def quiz(language="de", prompt="plain"):
        samples = [Sample(f"Question {at} in {language}", target="yes") for at in range(20)]
        skill = LANGUAGES[language] - 0.2 * (prompt != "plain")
        return inspect_ai.Task(samples, solver=guess(skill), scorer=[match(), rubric(), moody()])

    runs = {
        "inspect/plain": ([quiz()], {}),
        "inspect/json": ([quiz()], {"log_format": "json"}),
        "inspect/epochs": ([quiz()], {"epochs": 3}),
        "inspect/languages": ([quiz(language=one) for one in LANGUAGES], {}),
        "inspect/prompts": ([quiz(prompt=one) for one in ("plain", "terse")], {}),
    }
    said = {}
    for folder, (tasks, options) in runs.items():
        logs = inspect_ai.eval(tasks, "mockllm/model", log_dir=folder, display="none", **options)
        assert all(log.status == "success" for log in logs)
        said[folder] = [
            log.eval.task_args
            | {
                f"{'accuracy' if one.name == one.scorer else one.name},{one.scorer}": metric.value
                for one in log.results.scores
                for name, metric in one.metrics.items()
                if name in ("accuracy", "mean")
            }
            for log in logs
        ]
    Path("inspect.json").write_text(json.dumps(said))


def write_lm_eval():
    from lm_eval.__main__ import cli_evaluate
    from lm_eval.api.model import LM
    from lm_eval.api.registry import register_model

    @register_model("guesser")
    class Guesser(LM):
        def __init__(self, revision="main", **ignored):
            super().__init__()
            self.revision = revision

        def loglikelihood(self, requests):
            return [(-chance(self.revision, one.args), False) for one in requests]

        def loglikelihood_rolling(self, requests):
            raise NotImplementedError

        def generate_until(self, requests):
            raise NotImplementedError

    (tasks := Path("tasks")).mkdir()
    for subject, count in SUBJECTS.items():
        docs = (json.dumps({"q": f"{subject} {at}", "gold": at % 2}) for at in range(count))
        (data := tasks / f"{subject}.jsonl").write_text("\n".join(docs))
        task = {
            "task": subject,
            "dataset_path": "json",
            "dataset_kwargs": {"data_files": {"test": str(data)}},
            "test_split": "test",
            "output_type": "multiple_choice",
            "doc_to_text": "q",
            "doc_to_target": "gold",
            "doc_to_choice": ["no", "yes"],
            "metric_list": [{"metric": "acc", "aggregation": "mean", "higher_is_better": True}],
        }
        (tasks / f"{subject}.yaml").write_text(json.dumps(task))
    for group, by_size in (("by_size", True), ("alike", False)):
        mean = {"metric": "acc", "aggregation": "mean", "weight_by_size": by_size}
        config = {"group": group, "task": list(SUBJECTS), "aggregate_metric_list": [mean]}
        (tasks / f"{group}.yaml").write_text(json.dumps(config))
    for folder, group, revision in (
        ("by_size", "by_size", "main"),
        ("alike", "alike", "main"),
        ("checkpoints", "by_size", "step1"),
        ("checkpoints", "by_size", "step2"),
    ):
        sys.argv[1:] = [
            *("--model", "guesser", "--model_args", f"pretrained=tiny,revision={revision}"),
            *("--tasks", group, "--include_path", str(tasks)),
            *("--log_samples", "--output_path", f"lm_eval/{folder}"),
        ]
        cli_evaluate()


def agree(report, said, system=None, task=None):
    where = task and {"task": task}
    ours = {
        one.metric: one.value
        for one in report.estimates
        if one.slice == where and system in (None, one.system)
    }
    assert said
    for metric, value in said.items():
        assert math.isclose(ours[metric], value, abs_tol=1e-9), (system, task, metric, ours, value)
    assert all(one.code != "harness-differs" for one in report.findings)
    return len(said)


def check_inspect(gb, folder):
    count = 0
    for name, logs in json.loads((folder / "inspect.json").read_text()).items():
        variants = name.endswith("prompts")
        report = (gb.compare if variants else gb.score)(data=folder / name)
        for said in logs:
            language, prompt = said.pop("language"), said.pop("prompt")
            system = f"mockllm/model (prompt={prompt})" if variants else None
            task = f"quiz (language={language})" if name.endswith("languages") else None
            count += agree(report, said, system, task)
    return count


def check_lm_eval(gb, folder):
    def summaries(name):
        paths = sorted((folder / "lm_eval" / name).rglob("results_*.json"))
        return [json.loads(path.read_text())["results"] for path in paths]

    count = 0
    for group, metric in (("by_size", "acc"), ("alike", "acc_by_task")):
        report, (said,) = gb.score(data=folder / "lm_eval" / group), summaries(group)
        count += agree(report, {metric: said[group]["acc,none"]})
        count += sum(agree(report, {"acc": said[one]["acc,none"]}, task=one) for one in SUBJECTS)
        told = [one.evidence["values"] for one in report.findings if one.code == "group-differs"]
        expected = [said[group]["acc,none"]] if group == "alike" else []
        assert [values[0]["harness"] for values in told] == expected
    report = gb.compare(data=folder / "lm_eval" / "checkpoints")
    for step, said in enumerate(summaries("checkpoints"), 1):
        count += agree(report, {"acc": said["by_size"]["acc,none"]}, f"tiny (revision=step{step})")
    return count


def main(python):
    import goldbench as gb

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        offline = os.environ | {"HF_HOME": str(folder / "cache"), "HF_HUB_OFFLINE": "1"}
        write = [Path(python).absolute(), Path(__file__).resolve(), "--write"]
        subprocess.run(write, cwd=folder, env=offline, check=True)
        print(f"{check_inspect(gb, folder)} values agree with Inspect's.")
        print(f"{check_lm_eval(gb, folder)} values agree with lm-evaluation-harness's.")


if __name__ == "__main__":
    if sys.argv[1] == "--write":
        write_inspect()
        write_lm_eval()
        print(f"Inspect {version('inspect-ai')}, lm-evaluation-harness {version('lm-eval')}")
    else:
        main(sys.argv[1])
