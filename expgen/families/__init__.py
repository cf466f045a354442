"""Pair families. A new one is a file in this folder and an entry in the registry below."""

from expgen.families.base import Family
from expgen.families.classic import Classic
from expgen.families.searched import Searched
from expgen.families.tseitin import Tseitin

FAMILIES: dict[str, type[Family]] = {family.name: family for family in (Classic, Searched, Tseitin)}
