"""Pair families. A new one is a file in this folder and an entry in the registry below."""

from expgen.kinds.formula_pairs.families.base import Family
from expgen.kinds.formula_pairs.families.classic import Classic
from expgen.kinds.formula_pairs.families.searched import Searched
from expgen.kinds.formula_pairs.families.tseitin import Tseitin

FAMILIES: dict[str, type[Family]] = {family.name: family for family in (Classic, Searched, Tseitin)}
