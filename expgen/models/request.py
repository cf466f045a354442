"""A model as the user names it. Making a request imports neither torch nor the user's file."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from expgen.models.networks.settings import NETWORKS, require_fit
from expgen.support.errors import OptionError
from expgen.support.options import listed, spelled
from expgen.support.user_files import Reference
from expgen.target import Target

CODE_OPTIONS = ("pre_transform", "transform", "collate", "call")
CALLING_OPTIONS = (*CODE_OPTIONS, "follow_batch", "max_nodes", "device")
STEP_OPTIONS = ("epochs", "batch_size", "learning_rate")
TRAINING_OPTIONS = (*STEP_OPTIONS, "optimiser", "ranking_loss", "node_labels", "stop_early", "time_budget")
BREC_OPTIONS = ("stopping_loss", "weight_decay")
NETWORK_OPTIONS = ("width", "layers", "rni", "ids", "distribution")
ALL_OPTIONS = (*CALLING_OPTIONS, *TRAINING_OPTIONS, *BREC_OPTIONS, *NETWORK_OPTIONS)


@dataclass(frozen=True)
class Request:
    name: str  # in tables and messages
    source: Any  # the name of a built-in network, a `Reference`, or a function that builds the model
    options: dict[str, Any]  # only those that were given. Code is a `Reference` or a function

    @classmethod
    def of(cls, source: Any, options: Mapping[str, Any], name: str = "") -> "Request":
        """Check a model's options. `options` may hold other entries too, and None there means "not given".

        `source` is a function, a built-in name or FILE.py:FUNCTION. As text, it may start with "Its name=".
        """
        given = {key: value for key, value in options.items() if key in ALL_OPTIONS and value not in (None, ())}
        given |= {key: Reference.to(given[key]) for key in CODE_OPTIONS if isinstance(given.get(key), str)}
        own_name, source = named(source)
        name = name or own_name
        if is_built_in(source):
            return cls(name or _network_name(source, given), source, given)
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


def named(source: Any) -> tuple[str, Any]:
    """Divide "Name=MODEL" into its two parts. Any other model has the name ""."""
    if not isinstance(source, str) or "=" not in source or Path(source.rpartition(":")[0]).expanduser().is_file():
        return "", source
    name, _, model = source.rpartition("=")
    if not name.strip():
        raise OptionError(f"expected a name before the = of {source!r}")
    return name.strip(), model.strip()


def is_built_in(source: Any) -> bool:
    return isinstance(source, str) and source in NETWORKS


def variant_name(options: Mapping[str, Any]) -> str:
    """Return the end of a built-in network's name that says which node identities it gets."""
    if options.get("rni"):
        return f", {100 * options['rni']:.3g}% random"
    return ", unique ids" if options.get("ids") else ""


def _network_name(network: str, options: Mapping[str, Any]) -> str:
    return network.upper().replace("3GNN", "3-GNN") + variant_name(options)


def requests(models: Any, options: Mapping[str, Any]) -> list[Request]:
    """Return a request for each model of a table, given as a list or as a dict of names.

    Options that name code go to the user's models, and sizes go to the built-in networks.
    """
    entries = list(models.items() if isinstance(models, Mapping) else map(named, dict.fromkeys(listed(models))))
    built_in = [is_built_in(source) for _, source in entries]
    for_own = (*CODE_OPTIONS, "follow_batch")
    given = [key for key in for_own if options.get(key)]
    if given and all(built_in):
        raise OptionError(f"{spelled(given[0])} applies to your own model only")

    found = []
    for name, source in entries:
        if is_built_in(source):
            left_out: tuple[str, ...] = for_own
        else:
            left_out = NETWORK_OPTIONS if any(built_in) else ()
        found.append(Request.of(source, {key: options[key] for key in options if key not in left_out}, name))
    if len({request.name for request in found}) < len(found):
        raise OptionError('two of the models have the same name: name each, as in "Ours=model.py:build", or in a dict')
    return found
