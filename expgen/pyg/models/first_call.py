"""A model's first call. If it fails, remedies are tried on the model, and the message names one that works."""

import bisect
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch_geometric.data import Data

from expgen.errors import ExpgenError
from expgen.pyg.datasets.transforms import ConstantFeatures
from expgen.pyg.models.calling import Model
from expgen.pyg.models.guarding import private_randomness
from expgen.pyg.models.weights import borrowed

_GENERAL_ADVICE = (
    "If it has its own collate function, pass collate=. If it takes other arguments or returns something else, pass "
    "call=lambda model, batch: .... If it needs further features, attach them with transform="
)
_WIDTHS_TRIED = 6
_INTEGER_WIDTHS = (1, 2, 3, 9)  # as the molecule datasets have them
_LARGEST_TRIED = 1024


class Source(NamedTuple):
    """What smaller inputs can be made from."""

    largest: Any  # the largest graph, before the transforms
    transform: Callable[[Any], Any]

    def cycle(self, size: int) -> Any:
        nodes = torch.arange(size)
        edges = torch.stack([nodes, nodes.roll(1)])
        x = torch.ones(size, 1) if self.largest.x is None else self.largest.x[:size].clone()
        return self.transform(Data(x, torch.cat([edges, edges.flip(0)], dim=1)).sort())


def first_call(model: Model, items: list[Any], source: Source, rows: int | None = None) -> Tensor:
    """It changes nothing, except that lazy layers take their shapes."""
    try:
        return _run(model, items, rows)
    except ExpgenError as error:
        with private_randomness(0), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            given = f"It was given {_described(model, items)}; the largest graph has {source.largest.num_nodes} nodes"
            advice = _remedy(model, items, source)
        raise ExpgenError(f"{str(error).rstrip('.')}. {given}. {advice}") from error.__cause__


@contextmanager
def naming_size_limit(source: Source) -> Iterator[None]:
    """For running transforms, which can have a fixed size too."""
    try:
        yield
    except ExpgenError as error:
        with private_randomness(0):
            advice = _size_advice(source.cycle, source.largest.num_nodes)
        if advice:
            raise ExpgenError(f"{str(error).rstrip('.')}. {advice}") from error.__cause__
        raise


def _run(model: Model, items: list[Any], rows: int | None = None) -> Tensor:
    model.materialise(items, rows)
    with private_randomness(0), borrowed(model.module), torch.no_grad():
        model.module.eval()
        return model(items, rows)


def _works(attempt: Callable[[], Any]) -> bool:
    with suppress(Exception):
        attempt()
        return True
    return False


def _remedy(model: Model, items: list[Any], source: Source) -> str:
    if advice := _size_advice(lambda size: _run(model, [source.cycle(size)] * 2), source.largest.num_nodes):
        return advice
    samples = [items]
    with suppress(Exception):  # the graphs may be too large as well
        samples.append([source.cycle(min(16, source.largest.num_nodes))] * 2)
    for sample in (sample for sample in samples if not _works(partial(_run, model, sample))):
        for features in _candidates(model, sample[0]):
            if _works(lambda: _run(model, list(map(features, sample)))):  # noqa: B023
                return f"It runs with transform=expgen.pyg.{features!r}, after any transform of your own"
    return _GENERAL_ADVICE


def _size_advice(attempt: Callable[[int], Any], largest: int) -> str | None:
    def fails(size: int) -> bool:
        return not _works(partial(attempt, size))

    most = min(largest, _LARGEST_TRIED)
    working = next((size for size in (32, 16, 8) if size < most and not fails(size)), None)
    if working is None or not fails(most):
        return None
    limit = bisect.bisect_left(range(most), True, working, key=fails) - 1
    return f"It runs on graphs of up to {limit} nodes: pass max_nodes={limit} to leave out the larger ones"


def _candidates(model: Model, item: Any) -> Iterator[ConstantFeatures]:
    """The plainest first. The widths are those that the model's first layers take."""
    if not isinstance(x := getattr(item, "x", None), Tensor) or x.dim() != 2:
        return
    inputs = (getattr(layer, name, 0) for layer in model.module.modules() for name in ("in_features", "in_channels"))
    widths = list(dict.fromkeys([1, *(width for width in inputs if isinstance(width, int) and width > 0)]))
    shapes = [(width, torch.float, False) for width in widths[:_WIDTHS_TRIED]]
    shapes += [(1, torch.long, False), (1, torch.long, True), (1, torch.float, True)]
    shapes += [(width, torch.long, False) for width in _INTEGER_WIDTHS[1:]]
    typed = x.size(1) > 1 or bool((x != 1).any())
    for edge, (nodes, dtype, flat) in product([None, *shapes], [(x.size(1), torch.float, False), *shapes]):
        edges, edge_dtype, flat_edges = edge or (0, dtype, False)
        if flat == flat_edges or (nodes, edges) != (1, 1):
            options: dict[str, Any] = {"flat": flat or flat_edges, "keep_types": typed}
            yield ConstantFeatures(nodes, edges, dtype, edge_dtype=edge_dtype, **options)


def _described(model: Model, items: list[Any]) -> str:
    try:
        call = model.bound(model.batch(items))
    except ExpgenError:
        return f"{len(items)} graphs"
    arguments = [_text(value) for value in call.args if not callable(value) or isinstance(value, Data)]
    return ", ".join([*arguments, *(f"{name}={_text(value)}" for name, value in call.keywords.items())]) or "nothing"


def _text(value: Any) -> str:
    if isinstance(value, Tensor):
        return f"{str(value.dtype).removeprefix('torch.')}{list(value.shape)}"
    if isinstance(value, Data):
        return f"a batch ({', '.join(f'{name}={_text(part)}' for name, part in value)})"
    return repr(value) if value is None or isinstance(value, int) else f"a {type(value).__name__}"
