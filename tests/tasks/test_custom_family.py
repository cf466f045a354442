from dataclasses import dataclass

import pytest
from helpers import stored

import expgen
from expgen import ExpgenError, Formula
from expgen.data.verify import verify
from expgen.graphs.graph import Graph
from expgen.pyg import ExpDataset
from expgen.sat.formula import beside
from expgen.support.randomness import Stream
from expgen.tasks.kinds.formula_pairs.certify import certified_pairs
from expgen.tasks.kinds.formula_pairs.families.base import Padding, Proposal
from expgen.tasks.kinds.formula_pairs.families.classic import Classic, classic_core
from expgen.tasks.kinds.formula_pairs.families.padding import published_padding
from expgen.tasks.kinds.formula_pairs.families.tseitin import tseitin_pair
from expgen.tasks.mechanism.sizes import Sizes

SAT, UNSAT = classic_core(2)
K4 = tseitin_pair(Graph(4, [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)]))


def rings(rng):
    return [list(map(list, formula)) for formula in reversed(classic_core(rng.randint(2, 9)))]


def test_certify_reports_each_claim():
    assert expgen.certify(SAT, UNSAT) and expgen.certify(UNSAT, SAT).planar and expgen.certify(*K4, level=3)
    failing = {
        "opposite_satisfiability": expgen.certify([[1]], [[1], [2]], level=1),
        "equivalent_below_level": expgen.certify(SAT, UNSAT, level=3),
        "separated_at_level": expgen.certify(*K4, level=2),
    }
    for claim, certificate in failing.items():
        assert not certificate
        assert [name for name, holds in certificate.claims.items() if not holds] == [claim]


def test_a_function_gets_certification_storage_and_loading(tmp_path):
    dataset = expgen.make_exp(30, out=tmp_path, family=rings, padding=True, jobs=2)
    assert verify(tmp_path) and dataset.manifest["summary"]["distinct_cores"] == 8
    assert [int(item.y) for item in ExpDataset(tmp_path)] == [1, 0] * 30
    assert expgen.make_exp(30, out=tmp_path, family=rings, padding=True).up_to_date
    with pytest.raises(ExpgenError, match="other options"):
        expgen.make_exp(30, out=tmp_path, family=lambda rng: (SAT, UNSAT), padding=True)


def test_rejections_are_counted_by_reason(tmp_path):
    bad = [None, (SAT, SAT), (UNSAT, UNSAT), ([[1]], [[1], [-1]]), K4]
    dataset = expgen.make_exp(8, out=tmp_path, family=lambda rng: rng.choice([*bad, rings(rng)]), jobs=2)
    assert set(dataset.manifest["splits"][0]["summary"]["search"]["rejected"]) == {
        "nothing proposed",
        "both satisfiable",
        "both unsatisfiable",
        "separated at level 1",
        "not separated at level 2",
        "repeat",
    }


def test_components_that_both_formulas_share_are_not_core(tmp_path):
    def with_shared(rng):
        shared = Formula([list(range(1, rng.randint(2, 9)))])
        return beside(shared, SAT), beside(UNSAT, shared)

    dataset = expgen.make_exp(5, out=tmp_path, family=with_shared)
    assert stored(dataset).node_data["core_mask"].sum() == 10 * 16
    assert dataset.manifest["summary"]["distinct_cores"] == 1 and verify(dataset)


@pytest.mark.parametrize(
    ("family", "words"),
    [(rings, "8 of 20 pairs"), (lambda rng: None, "nothing proposed"), (lambda rng: 7, "two formulas")],
)
def test_a_family_that_cannot_deliver_says_why(tmp_path, family, words):
    with pytest.raises(ExpgenError, match=words):
        expgen.make_exp(20, out=tmp_path / "out", family=family)
    assert not (tmp_path / "out").exists()


@dataclass(frozen=True)
class Lying(Classic):
    proposal: Proposal = None

    def propose(self, rng, index):
        return [self.proposal]


PADDING = published_padding(Stream.at(0), 40)


@pytest.mark.parametrize(
    ("proposal", "outcome"),
    [
        (Proposal(SAT, UNSAT, PADDING), [0]),
        (Proposal(UNSAT, SAT, PADDING), "in the wrong order"),
        (Proposal(SAT, UNSAT, Padding(Formula([[1], [-1]]), [[1, 2], [0, 3], [0], [1]])), "both unsatisfiable"),
        (Proposal(SAT, UNSAT, Padding(K4[0], PADDING.rotation)), "not planar"),
        (Proposal(*K4), "not planar"),
        (Proposal(SAT, UNSAT, None, SAT), "not separated at level 1"),
        (Proposal(*classic_core(9)), "outside the size range"),
    ],
)
def test_the_certifier_does_not_trust_a_family(proposal, outcome):
    assert certified_pairs(Lying(0, "main", Sizes(1, 64), proposal=proposal), 0, 1).outcomes == [outcome]


def test_a_rerun_notices_an_edit_that_changes_one_late_pair(tmp_path):
    proposed, avoided = [], set()

    def family(rng):
        proposed.append(number := rng.random())
        return None if number in avoided else rings(rng)

    first = expgen.make_exp(100, out=tmp_path, family=family, padding=True)
    avoided.add(list(dict.fromkeys(proposed))[90])
    with pytest.raises(ExpgenError, match="force"):
        expgen.make_exp(100, out=tmp_path, family=family, padding=True)
    assert expgen.make_exp(100, out=tmp_path, family=family, padding=True, force=True).digest != first.digest
