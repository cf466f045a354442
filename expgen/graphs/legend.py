"""What the numbers in a dataset's graphs stand for, and what kind of networkx graph a user's function gets."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from expgen.support.errors import ExpgenError

NODE_ATTRIBUTE, EDGE_ATTRIBUTE = "colour", "type"
"""The attributes that hold the types, where the user has given them no other name."""

ATOM_ATTRIBUTES, BOND_ATTRIBUTES = ("element", "charge", "hydrogens"), ("bond",)
"""The attributes of a molecule that was read from SMILES."""


def hashable(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return tuple(map(hashable, value))
    if isinstance(value, dict):
        return frozenset(map(hashable, value.items()))
    return frozenset(value) if isinstance(value, set) else value


@dataclass(frozen=True)
class Types:
    """The types of the nodes, or those of the edges."""

    attributes: tuple[str, ...] = ()  # the user's names for them. With several, a type is a tuple of their values
    names: tuple[Any, ...] = ()  # the value of each type. Without any, a node's type is its own value

    def __post_init__(self) -> None:
        object.__setattr__(self, "names", hashable(self.names))  # JSON has no tuples

    def value(self, number: int) -> Any:
        return self.names[number] if self.names else number

    def as_attributes(self, number: int, usual: str) -> dict[str, Any]:
        """Return a node's or an edge's attributes as the user gave them. None stands for a missing attribute."""
        value = self.value(number)
        values = value if len(self.attributes) > 1 and value is not None else [value]
        return {name: own for name, own in zip(self.attributes or [usual], values, strict=False) if own is not None}

    def text(self, number: int) -> str:
        value = self.value(number)
        return ", ".join(map(str, value)) if isinstance(value, tuple) else str(value)


@dataclass(frozen=True)
class Legend:
    directed: bool = False  # whether any graph has an arc without its opposite
    multigraph: bool = False  # whether any graph has two arcs with the same source and target
    loops: bool = False
    nodes: Types = field(default_factory=Types)
    edges: Types = field(default_factory=Types)  # untyped edges have the type 0, and no names

    @property
    def edge_types(self) -> int:
        return max(1, len(self.edges.names))

    @property
    def has_arcs(self) -> bool:
        """Whether the graphs say more than their skeletons do."""
        return self.directed or self.loops or self.edge_types > 1

    @property
    def features(self) -> list[str]:
        """What the graphs have that plain graphs lack, in words."""
        found = {"directions": self.directed, "edge types": self.edge_types > 1, "loops": self.loops}
        return [name for name, is_there in found.items() if is_there]

    def require_storable(self) -> None:
        for value in (*self.nodes.names, *self.edges.names):
            if not _is_storable(value):
                raise ExpgenError(
                    f"the type {value!r:.40} cannot be stored as it is: use text, numbers, or tuples of those"
                )

    def with_storable_names(self) -> "Legend":
        """Put the text of a type in place of any value that JSON cannot hold."""

        def storable(types: Types) -> Types:
            return replace(types, names=tuple(name if _is_storable(name) else repr(name) for name in types.names))

        return replace(self, nodes=storable(self.nodes), edges=storable(self.edges))


PLAIN = Legend()


def _is_storable(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_storable, value))
    if isinstance(value, float):
        return math.isfinite(value)
    return value is None or type(value) in (str, bool) or (isinstance(value, int) and abs(value) < 2**63)


def in_order(values: Sequence[Hashable]) -> list[Any]:
    """Sort distinct values of any types, alike on every machine: None, numbers, text, tuples, and then the rest."""

    def key(value: Any) -> tuple[Any, ...]:
        if isinstance(value, tuple):
            return 3, tuple(map(key, value))
        if isinstance(value, frozenset):
            return 4, tuple(sorted(map(key, value)))
        if isinstance(value, int | float | str):
            return 1 + isinstance(value, str), value
        return (0,) if value is None else (5, repr(value))

    return sorted(dict.fromkeys(values), key=key)
