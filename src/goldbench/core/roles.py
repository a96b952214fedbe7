"""What a column is for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

C = TypeVar("C")


@dataclass(frozen=True)
class Role:
    """A column's purpose, such as truth or weight, and the names by which it is found."""

    name: str
    usual: tuple[tuple[str, ...], ...] = ()
    """The names by which its column is found, the surest first. Two of one rank are ambiguous."""
    words: tuple[str, ...] = ()
    """Those by which a longer name, such as `predicted_cost`, shows it as a last resort."""
    numeric: bool = False
    may_be_empty: bool = False
    """Whether an empty cell is an answer, and not a missing one."""
    help: str | None = None
    """For a role that a task adds. It then has a flag and a keyword of its name."""
    listed: bool = True
    """Whether the command's help lists its flag. If not, another flag's help names it."""
    of_systems: bool = False
    """Whether each system has it, in any number of columns under keys such as `role:name`."""
    beside_prediction: bool = False
    """Whether, being of systems, it is one column for each, and named as their predictions are."""
    several: bool = False
    """Whether the gold has it in any number of columns, under such keys."""
    compound: bool = False
    """Whether several columns may together make it, as a shop and a product name a series."""
    incidental: bool = False
    """Whether it only describes an item: systems may see it, and it is no part of the gold."""
    of_children: bool = False
    """Whether it is a column of an item's children, in the gold and in each system."""
    is_file: bool = False
    """Whether it names a table of its own, from which the task's `read` makes columns."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for rank in self.usual for name in rank)


def role_of(key: str) -> str:
    """The role in a column's key: the part of `role:name` before the colon."""
    return key.partition(":")[0]


def columns_in(columns: Mapping[str, C], role: Role) -> dict[str, C]:
    """A role's columns, which are under keys such as `role:name`, by name."""
    return {key.partition(":")[2]: one for key, one in columns.items() if role_of(key) == role.name}


# The third rank counts only as a last resort, because features are called that too.
TRUTH = Role(
    "truth",
    (
        ("truth",),
        (
            *("y_true", "ytrue", "y_test", "true", "label", "labels", "true_label", "true_class"),
            *("gold", "gold_label", "ground_truth", "target", "actual", "obs", "observed"),
        ),
        ("reference", "references", "expected", "answer", "answers", "outcome", "class", "y"),
    ),
    words=("true", "truth", "groundtruth", "gt", "gold", "actual", "actuals", "observed"),
)
PREDICTION = Role(
    "prediction",
    (
        ("prediction",),
        (
            *("y_pred", "ypred", "y_hat", "yhat", "pred", "preds", "predicted", "predictions"),
            *("predicted_label", "pred_label", "predicted_class", "pred_class"),
            *(".pred", ".pred_class"),
        ),
        ("hypothesis", "output", "response", "completion", "estimate"),
    ),
    words=("pred", "preds", "predict", "predicted", "prediction", "predictions", "yhat", "oof"),
)
SCORE = Role(
    "score",
    (
        ("score",),
        ("y_score", "scores", "probability", "prob", "proba", "y_prob", "y_proba", "pred_proba"),
    ),
    words=("prob", "probs", "proba", "probability"),
    numeric=True,
)
ID = Role("id", (("id",), ("row_id", "example_id", "sample_id")))
# A column called "weight" is too often a measurement to be taken for row weights unasked.
WEIGHT = Role("weight", (("sample_weight",),), numeric=True)
COUNT = Role("count", numeric=True)
GROUP = Role("group", (("group",),), incidental=True)
TIME = Role("time", incidental=True)
DESIGN = (GROUP.name, TIME.name)
"""The roles that say which rows hang together. They are found from the table's structure."""
CROSSED = "group:crossed"
"""The key of a second kind of group that cuts across the first, as raters do across questions."""
QUESTION = Role("question", may_be_empty=True, incidental=True)
"""Text that describes the item, and so shows whether one id means the same in two tables."""
INCLUSION = Role("inclusion_probability", may_be_empty=True)
"""Each item's chance of having been drawn for labelling. It is empty for those that were not."""

COMMON = {
    role.name: role for role in (TRUTH, PREDICTION, SCORE, ID, WEIGHT, COUNT, GROUP, TIME, QUESTION)
}
