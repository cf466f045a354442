"""The words of a table for a paper."""

from collections.abc import Collection

from expgen.data.metrics import NAMES

NO_CEILING = "-"
PAIRS_IN_ORDER = f", {NAMES['order_accuracy']}"
"""The end of such a column's heading."""

METRIC_CAPTIONS = {
    "accuracy": "Test accuracy",
    "rocauc": "Test ROC-AUC",
    "normalised_mae": "Mean absolute test error, in standard deviations of the training labels",
    "mae": "Mean absolute test error",
}


def split_heading(split: str) -> str:
    name = split.removeprefix("extrapolation-")
    return f"{name.replace('-', ' to ')} nodes" if name != split and name[-1].isdigit() else name


def ceiling_note(cells: Collection[str]) -> str:
    note = (
        "A ceiling is the best that a deterministic model bounded by that test could score on the test graphs. "
        "2-FWL is also called 3-WL."
    )
    dash = " A dash stands for a ceiling that only memorising the test graphs would be sure to reach."
    return note + dash * (NO_CEILING in cells)
