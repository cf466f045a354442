"""A model as the user names it. Making a request imports neither torch nor the user's file."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from expgen.models.networks.settings import NETWORKS, require_fit
from expgen.support.errors import OptionError
from expgen.support.options import listed, spelled
from expgen.support.user_files import Reference
from expgen.target import Target

CODE_OPTIONS = ("pre_transform", "transform", "collate", "call")
CALLING_OPTIONS = (*CODE_OPTIONS, "follow_batch", "max_nodes")
STEP_OPTIONS = ("epochs", "batch_size", "learning_rate")
PROTOCOL_OPTIONS = (*STEP_OPTIONS, "optimiser", "ranking_loss", "node_labels", "stop_early", "time_budget")
TRAINING_OPTIONS = (*PROTOCOL_OPTIONS, "device")
NETWORK_OPTIONS = ("width", "layers", "rni", "ids", "distribution")
ALL_OPTIONS = (*CALLING_OPTIONS, *TRAINING_OPTIONS, *NETWORK_OPTIONS)


@dataclass(frozen=True)
class Request:
    name: str  # in tables and messages
    source: Any  # the name of a built-in network, a `Reference`, or a function that builds the model
    options: dict[str, Any]  # only those that were given. Code is a `Reference` or a function

    @classmethod
    def of(cls, source: Any, options: Mapping[str, Any], allowed: Collection[str], name: str = "") -> "Request":
        """Check a model's options.

        `source` is a built-in name, FILE.py:FUNCTION or a function. None means "not given".
        """
        if unknown := options.keys() - set(allowed):
            raise TypeError(f"there is no option {min(unknown)}: the options for a model are {', '.join(allowed)}")
        given = {key: value for key, value in options.items() if value is not None and value != ()}
        given |= {key: Reference.to(given[key]) for key in CODE_OPTIONS if isinstance(given.get(key), str)}
        if isinstance(source, str) and source in NETWORKS:
            inputs = f", {100 * given['rni']:.3g}% random" if given.get("rni") else ", unique ids" * ("ids" in given)
            return cls(name or source.upper().replace("3GNN", "3-GNN") + inputs, source, given)
        if sized := given.keys() & set(NETWORK_OPTIONS):
            raise OptionError(f"{spelled(min(sized))} applies to the built-in networks, and not to your own model")
        if not isinstance(source, str):
            own_name = getattr(getattr(source, "func", source), "__name__", "model")
            return cls(name or own_name.replace("<lambda>", "model"), source, given)
        if ":" not in source:
            raise OptionError(f"a model is one of {', '.join(NETWORKS)}, or FILE.py:FUNCTION, and not {source!r}")
        return cls(name or source, Reference.to(source), given)

    @property
    def is_built_in(self) -> bool:
        return isinstance(self.source, str)

    @property
    def files(self) -> list[Reference]:
        return [code for code in (self.source, *self.options.values()) if isinstance(code, Reference)]

    def require_fit(self, target: Target, largest: int) -> None:
        if self.is_built_in:
            require_fit(self.source, target, min(largest, self.options.get("max_nodes", largest)))


def requests(models: Any, options: Mapping[str, Any]) -> list[Request]:
    """Return a request for each model of a table, given as a list or as a dict of names.

    Options that name code go to the user's models, and sizes go to the built-in networks.
    """
    sources = list(models.values() if isinstance(models, Mapping) else dict.fromkeys(listed(models)))
    names = list(models) if isinstance(models, Mapping) else [""] * len(sources)
    built_in = [isinstance(source, str) and source in NETWORKS for source in sources]
    for_own = (*CODE_OPTIONS, "follow_batch")
    if all(built_in) and (given := [key for key in for_own if options.get(key)]):
        raise OptionError(f"{spelled(given[0])} applies to your own model only")
    found = []
    for source, name, ours in zip(sources, names, built_in, strict=True):
        left_out = for_own if ours else NETWORK_OPTIONS if any(built_in) else ()
        found.append(Request.of(source, {k: v for k, v in options.items() if k not in left_out}, ALL_OPTIONS, name))
    if len({request.name for request in found}) < len(found):
        raise OptionError("two of the models have the same name: give them as a dict, under names of your own")
    return found
