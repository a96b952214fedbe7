"""The findings about a guessed task or column that several checks share."""

from goldbench.core.findings import FindingType

GUESS_DROPPED = FindingType(
    "guess-dropped",
    "info",
    "A column was not used in the role that its name suggests, as its values do not fit.",
)
TASK_GUESSED = FindingType(
    "task-guessed",
    "warning",
    "The data could be for classification or for regression, and one was taken.",
)
