"""What a score on a motif task means, and how it was reached. 50% alone does not show that a model is weak."""

from collections.abc import Sequence

from expgen.store.manifest import Json
from expgen.text.words import counted
from expgen.training.protocol import Verdict
from expgen.training.results import Run

LEARNED = 0.95
"""The test accuracy from which a motif task counts as learned."""

MEANINGS = {
    "learned": f"the test accuracy is {LEARNED:.0%} or more",
    "separates": "the untrained model separates test pairs, but it did not learn them within the budget",
    "not separated": "the untrained model was not seen to separate the test pairs",
    "not probed": "the model did not learn the task, and it could not be probed",
}
"""The three verdicts, and what is said where none of them can be given."""


def verdict_of(accuracy: float, runs: Sequence[Run], settings: Json) -> Verdict:
    """Every run that did not learn the task holds a probe of the untrained model."""
    found = [run.probe.told_apart for run in runs if run.probe]
    if accuracy >= LEARNED:
        name = "learned"
    else:
        name = "separates" if any(found) else "not probed" if None in found else "not separated"
    advice = _advice(settings) if name == "separates" else []
    return Verdict(name, MEANINGS[name], _method(settings), [*map(_run_text, runs), *advice])


def _advice(settings: Json) -> list[str]:
    """Say what may help a model that separates the pairs to learn them. docs/results.md has the evidence."""
    advice = ["a linear layer and a ReLU on each message, or more layers before pooling, have helped other networks"]
    if settings["share_loss"]:
        advice.append("it may learn sooner from a row for each node than for each graph: let its builder take per")
    elif settings["node_labels"] and not settings["node_loss"]:
        advice.append("it gives class scores alone, which teach it the least: let its builder take per or out_channels")
    return advice


def _method(settings: Json) -> str:
    losses = ["cross-entropy"]
    if settings["node_loss"]:
        losses.append("the node loss")
    if settings["share_loss"]:
        losses.append("the share loss")
    if settings["ranking_loss"]:
        losses.append("the ranking loss")
    attempts = [(settings["learning_rate"], settings["epochs"]), *settings["later_attempts"]]
    budget = ", and then ".join(f"{counted(epochs, 'epoch')} at the rate {rate:g}" for rate, epochs in attempts)
    rows = "graph" if settings["share_loss"] else "node"
    heads = f"under heads that expgen adds to its {rows} rows, " if settings["heads"] else ""
    text = (
        f"trained by version {settings['protocol_version']} of the motif protocol: {heads}with {' and '.join(losses)}, "
        f"by {settings['optimiser'].upper()} in batches of {settings['batch_size']}, for at most {budget}"
    )
    if not settings["stop_early"]:
        return text
    return (
        f"{text}, with {settings['finishing_passes']} passes over the certified pairs alone if learning had begun but "
        "was slow, until validation was solved, or for one epoch if no validation pair was ever separated"
    )


def _run_text(run: Run) -> str:
    text = f"seed {run.seed} ended at epoch {run.epochs:g}, and was scored at the rate {run.learning_rate:g}"
    if run.probe is None:
        return text
    if run.probe.told_apart is None:
        return f"{text}; the probe failed, because {run.probe.error}"
    return f"{text}; untrained, the model separated {run.probe.told_apart} of the first {run.probe.pairs} test pairs"
