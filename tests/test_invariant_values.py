"""The values of an author's function are compared by their whole content, or refused."""

import dataclasses

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from expgen import ExpgenError, Graph, counterexample
from expgen.wl.invariant import Invariant

PATH, STAR = Graph(4, [(0, 1), (1, 2), (2, 3)]), Graph(4, [(0, 1), (0, 2), (0, 3)])


@pytest.fixture
def written(inputs):
    return lambda name: f"{inputs / 'invariants.py'}:{name}"


def degrees(graph):
    return sorted(degree for _, degree in graph.degree)


@dataclasses.dataclass
class Record:
    content: list


@pytest.mark.parametrize(
    "wrap",
    [
        lambda values: pd.DataFrame({"degree": values}),
        lambda values: pd.Series(0, index=values),
        lambda values: pd.DataFrame(0, index=[0], columns=values),
        lambda values: {"all": np.array(values, float)},
        lambda values: (value for value in values),
        np.poly1d,
        Record,
    ],
)
def test_a_container_is_compared_by_all_that_it_holds(wrap):
    invariant = Invariant.of(lambda graph: wrap(degrees(graph)))
    assert invariant.equivalent(PATH, STAR) is False and invariant.equivalent(PATH, PATH) is True


@pytest.mark.parametrize(("value", "named"), [(object(), "object"), (nx.path_graph(2), "Graph"), (len, "builtin")])
def test_any_other_type_is_refused_by_name(value, named):
    with pytest.raises(ExpgenError, match=f"of the type {named}"):
        Invariant.of(lambda graph: [value]).equivalent(PATH, STAR)


def test_the_smallest_counterexamples_of_functions_as_people_write_them(written):
    assert len(counterexample(written("degree_histogram")).graphs[0]) == 5
    pair = counterexample(written("chromatic_polynomial"), connected=True).graphs
    assert sorted(map(degrees, pair)) == [[1, 1, 1, 3], [1, 1, 2, 2]]
    assert len(counterexample(degrees, min_nodes=6).graphs[0]) == 6


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("forgotten_return", "", "returned None"),
        ("fiedler_sizes", "--connected", "no invariant"),
        ("resistances", "", "--connected"),
    ],
)
def test_a_function_that_cannot_serve_is_refused_with_the_cause(cli, written, name, options, cause):
    assert cli(f"counterexample {options} --equivalent-under", written(name)).refused(cause)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("spanning_trees", "Not bounded by: 1-wl"), ("return_probabilities", "0 of 8"), ("resistances", "were left out")],
)
def test_rounding_error_and_disconnected_pairs_do_not_stop_place(cli, written, name, expected):
    outcome = cli("place --step rwse --step swl --step cycles-3 --invariant", written(name))
    assert outcome.status == 0 and expected in outcome.out


def test_verify_sees_a_difference_inside_a_table(cli, made, tmp_path):
    (tmp_path / "f.py").write_text("f = lambda graph: 0")
    assert cli("make-exp --pairs 2 --equivalent-under f.py:f").status == 0
    table = "pd.DataFrame({'spectrum': np.linalg.eigvalsh(nx.to_numpy_array(graph))})"
    (tmp_path / "f.py").write_text(f"import networkx as nx, numpy as np, pandas as pd\nf = lambda graph: {table}")
    outcome = cli("verify data/EXP --invariant f.py:f")
    assert outcome.status == 1 and "the values of f.py:f are different" in outcome.out
