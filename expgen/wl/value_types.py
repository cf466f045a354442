"""The types that a user's invariant may return, each turned into plain data that holds its whole content."""

import cmath
import dataclasses
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Hashable, ItemsView, Iterator, KeysView, ValuesView
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import Any

import numpy as np

from expgen.support.errors import ExpgenError

_EXACT = (int, bool, Fraction, str, bytes, type(None))
_SEQUENCES = (list, tuple, range, deque, bytearray)
_DICTS = (dict, defaultdict)
_SINGLE_PRECISION = ("float16", "float32", "complex64")


class UndefinedError(ExpgenError):
    """A function has no value on some graph, because it raises an error there or returns NaN."""


class Converter:
    """Turns a value into nested tuples and frozensets of numbers and text, and notes the precision of its floats."""

    def __init__(self) -> None:
        self.met_single_precision = False

    def plain(self, value: Any) -> Hashable:
        kind = type(value)
        if kind in _EXACT or isinstance(value, Enum):
            return value  # type: ignore[no-any-return]
        if kind in (float, complex):
            return _finite_or_named(value)
        if kind is Decimal:
            return _finite_or_named(float(value))
        if kind in _SEQUENCES or _is_named_tuple(value) or isinstance(value, Iterator | ValuesView):
            return tuple(map(self.plain, value))
        if kind in (set, frozenset) or isinstance(value, KeysView | ItemsView):
            return frozenset(map(self.plain, value))
        if kind in _DICTS:
            return self.plain(value.items())
        if kind is Counter:
            return frozenset(self.plain(item) for item in value.items() if item[1] != 0)
        if kind is OrderedDict:
            return self.plain(list(value.items()))
        if dataclasses.is_dataclass(kind):
            return self.plain([getattr(value, field.name) for field in dataclasses.fields(kind)])
        return self.plain(self._unwrapped(value))

    def _unwrapped(self, value: Any) -> Any:
        """Return the content of an object of NumPy, SciPy, torch, pandas or SymPy, as simpler objects."""
        arrays = np.ndarray, np.matrix, np.recarray, np.ma.MaskedArray  # np.ma is imported on first use
        if type(value) in arrays or isinstance(value, np.generic) or _is_a(value, "torch", "Tensor"):
            self.met_single_precision |= str(value.dtype).endswith(_SINGLE_PRECISION)
            if isinstance(value, np.longdouble | np.clongdouble):  # for which tolist gives NumPy's own type
                return complex(value)
            return value.tolist()
        if isinstance(value, np.poly1d):
            return value.coeffs
        if isinstance(value, np.polynomial.Polynomial):
            return value.convert().coef
        if _is_a(value, "scipy.sparse", "sparray", "spmatrix"):
            return value.toarray()
        if _is_a(value, "pandas", "Index"):
            return value.tolist()
        if _is_a(value, "pandas", "Series"):
            return [value.index, value.to_numpy()]
        if _is_a(value, "pandas", "DataFrame"):
            return [value.index, value.columns, [column.to_numpy() for _, column in value.items()]]
        if _is_a(value, "sympy", "MatrixBase"):
            return value.tolist()
        if _is_a(value, "sympy", "Expr", "Poly"):
            return _expression_content(value.as_expr())
        raise ExpgenError(
            f"returned an object of the type {type(value).__name__}, whose content expgen cannot compare: "
            "return numbers, text, arrays or tables, or lists, sets or dicts of those"
        )


def _is_a(value: Any, library: str, *classes: str) -> bool:
    """Test the type without importing its library, which the function has imported already if it matters."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, name) for name in classes))


def _is_named_tuple(value: Any) -> bool:
    return isinstance(value, tuple) and hasattr(value, "_fields") and not getattr(value, "__dict__", None)


def _finite_or_named(number: float | complex) -> Hashable:
    if cmath.isnan(number):
        raise UndefinedError("returned NaN")
    return ("infinite", repr(number)) if cmath.isinf(number) else number


def _expression_content(expression: Any) -> Any:
    """Return a SymPy number's value, or the coefficients of a polynomial or of a quotient of two polynomials."""
    if expression.is_Rational:
        return Fraction(expression.p, expression.q)
    if expression.is_number:
        return complex(expression)
    symbols = sorted(expression.free_symbols, key=str)
    if not expression.is_rational_function(*symbols):
        raise ExpgenError(f"returned the SymPy expression {str(expression)[:60]}, which is no rational function")
    reduced = expression.expand() if expression.is_polynomial(*symbols) else expression.cancel()
    if reduced.free_symbols != expression.free_symbols:
        return reduced
    numerator, denominator = (part.as_poly(*symbols) for part in reduced.as_numer_denom())
    scale = denominator.LC()
    terms = [{powers: factor / scale for powers, factor in part.terms()} for part in (numerator, denominator)]
    return [list(map(str, symbols)), *terms]
