"""The protocol under which every model is trained on a motif task."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from expgen.models.networks.settings import GRAPHS_ONLY, ON_NODE_PAIRS
from expgen.store.manifest import Json
from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError
from expgen.training.motif.verdict import LEARNED, verdict_of
from expgen.training.protocol import Protocol, Verdict
from expgen.training.results import Probe, Run

if TYPE_CHECKING:
    from expgen.models.record import Model
    from expgen.training.examples import Examples
    from expgen.training.reading import Reading

VERSION = 2
"""This rises with any change to the defaults, the heads or the losses."""

# For the probe of the untrained model.
_VALIDATION_PAIRS = 8
_TEST_PAIRS = 24
_ALPHA = 0.001


class MotifProtocol(Protocol):
    reported: ClassVar[Json] = {"protocol_version": VERSION}
    reads_node_rows = True
    refresh_batches = 1  # since it validates several times in an epoch

    def network_size(self, network: str) -> Json:
        """A pattern has many colours, which need channels."""
        return {} if network in GRAPHS_ONLY else {"width": 24 if network in ON_NODE_PAIRS else 64, "layers": 6}

    def reading(self, model: "Model", examples: "Examples") -> "Reading":
        from expgen.training.motif.reading import reading_with_parts

        if model.training.get("node_labels", True):
            return reading_with_parts(model, examples)
        return super().reading(model, examples)

    def defaults_for(self, reading: "Reading") -> Json:
        """A model without node rows needs the ranking loss to get started."""
        return self.defaults | {"ranking_loss": reading.further_loss != "node"}

    def seems_blind(self, model: "Model", examples: "Examples", seed: int, valid: Array) -> bool:
        return probed(model, examples, seed, valid[: 2 * _VALIDATION_PAIRS]).told_apart == 0

    def probe(self, model: "Model", examples: "Examples", run: Run, tests: dict[str, Array]) -> Probe | None:
        tested = next(iter(run.test), None)
        if tested is None or run.test[tested]["accuracy"] >= LEARNED:
            return None
        return probed(model, examples, run.seed, tests[tested][: 2 * _TEST_PAIRS])

    def verdict(self, score: float, runs: Sequence[Run], settings: Json) -> Verdict:
        return verdict_of(score, runs, settings)


MOTIF_PROTOCOL = MotifProtocol(
    {
        "epochs": 8,
        "batch_size": 16,
        "learning_rate": 5e-3,
        "later_attempts": ((1e-3, 4), (1e-2, 24)),
        "finishing_passes": 4,
        "optimiser": "soap",
        "stop_early": True,
        "schedule": "warm-up",
        "validations": 4,
    }
)


def probed(model: "Model", examples: "Examples", seed: int, rows: Array) -> Probe:
    """Count the pairs among these rows that the untrained model tells apart, by the method of `place`."""
    from expgen.models.randomness import private_randomness
    from expgen.placing.trial import Trial

    graphs = [examples.graphs[row] for row in rows.tolist()]
    pairs = list(zip(graphs[::2], graphs[1::2], strict=True))
    model = replace(model, pre_transform=None, transform=examples.sample.transform)
    largest = max(graphs, key=lambda graph: graph.num_nodes)
    try:
        with private_randomness(seed):
            trial = Trial(model, largest, _ALPHA, np.array(examples.target.node_types))
            return Probe(sum(trial.compare(*pair).told_apart for pair in pairs), len(pairs))
    except ExpgenError as error:  # the score stands without the probe
        return Probe(None, len(pairs), str(error))
