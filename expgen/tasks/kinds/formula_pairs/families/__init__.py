"""The families of formula pairs. A new family is a file in this folder, and an entry in the registry below."""

from expgen.tasks.kinds.formula_pairs.families.base import Family
from expgen.tasks.kinds.formula_pairs.families.classic import Classic
from expgen.tasks.kinds.formula_pairs.families.custom import CustomBetween
from expgen.tasks.kinds.formula_pairs.families.searched import Searched
from expgen.tasks.kinds.formula_pairs.families.tseitin import Tseitin
from expgen.tasks.kinds.formula_pairs.families.tseitin_between import TseitinBetween

FORMULA_FAMILIES: dict[str, type[Family]] = {family.name: family for family in (Classic, Searched, Tseitin)}

# What a family's name stands for when --equivalent-under or --separated-by is given.
BETWEEN_TESTS: dict[str, type[Family]] = {family.name: family for family in (TseitinBetween, CustomBetween)}
