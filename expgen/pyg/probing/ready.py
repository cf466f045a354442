"""Getting a model ready for a dataset's graphs."""

from collections.abc import Callable
from typing import Any, NamedTuple

from expgen.pyg.models.building import EMBEDDING_WIDTH, builder_arguments, built, with_arguments
from expgen.pyg.models.calling import Convention, Model
from expgen.pyg.models.first_call import Source, first_call, naming_size_limit
from expgen.pyg.models.relabelling import Axes, Origin
from expgen.pyg.models.resuming import fingerprint


class Ready(NamedTuple):
    build: Callable[[], Any]  # with its arguments settled
    model: Model  # one that has had its first call
    outputs: int
    fingerprint: str


def ready(
    make_model: Callable[..., Any],
    convention: Convention,
    origins: list[Origin],
    axes: Axes | None = None,
    out_channels: int = EMBEDDING_WIDTH,
) -> Ready:
    """The first call is on the largest of the graphs."""
    largest = max(origins, key=lambda origin: origin.graph.num_nodes)
    source = Source(largest.graph, largest.transformed)
    with naming_size_limit(source):
        items = [largest.relabelled_copy(axes) for _ in range(2)]

    def checked(build: Callable[[], Any]) -> Ready:
        model = Model(built(build), convention)
        output = first_call(model, items, source)
        return Ready(build, model, output.size(1), fingerprint(model.module, output))

    return with_arguments(make_model, builder_arguments(items[0], out_channels), checked)
