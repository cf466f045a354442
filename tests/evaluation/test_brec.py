"""BREC's protocol, on stand-ins for its files."""

from functools import partial

import numpy as np
import pytest
import torch
from models import PlainPPGN, Stock, with_counts

from expgen import ExpgenError
from expgen.placing.brec_pair import t_squared
from expgen.pyg import brec

pytestmark = pytest.mark.usefixtures("published")

GIN = partial(Stock, -1, layers=1, outputs=16)
TRIANGLES = partial(with_counts, longest=3)


class Fixed(torch.nn.Module):
    """Training changes nothing, and `outputs` decides."""

    def __init__(self, outputs):
        super().__init__()
        self.unused, self.outputs = torch.nn.Parameter(torch.zeros(1)), outputs

    def forward(self, batch):
        return self.outputs(batch)[:, None] + torch.arange(16.0) + 0 * self.unused


def test_t_squared_is_hotellings_without_the_factor():
    rows = np.random.default_rng(0).normal(0.5, size=(32, 16))
    mean, centred = rows.mean(0), rows - rows.mean(0)
    assert t_squared(torch.tensor(rows)) == pytest.approx(mean @ np.linalg.solve(centred.T @ centred / 31, mean))
    assert t_squared(torch.ones(32, 16)) == 0 and t_squared(torch.ones(32, 16), 1e-7) == pytest.approx(16e7)


def test_a_model_gets_only_the_pairs_of_its_test():
    plain, counting = (brec(GIN, transform, ["basic", "cfi"]) for transform in (None, TRIANGLES))
    assert (plain.parts, plain.missed_as_exact, plain.explained_by) == ({"basic": (0, 1), "cfi": (0, 1)}, 0, ["1-wl"])
    assert [pair.told_apart or pair.missed_as_exact for pair in counting.pairs] == [True, False]
    assert [pair.number for pair in plain.pairs] == [0, 4] and counting.unreliable == 0
    assert counting.ceilings["cycles-3"] == {"basic": 1, "cfi": 0} and counting.ceilings["2-fwl"] == {
        "basic": 1,
        "cfi": 1,
    }


def test_the_rule_and_what_it_misses():
    def triangles(batch):
        return batch.pe.view(len(batch), -1).sum(1).float()

    noisy = brec(lambda: Fixed(lambda batch: triangles(batch) + torch.randn(len(batch)) / 100), TRIANGLES, ["regular"])
    assert (noisy.parts, noisy.total, noisy.explained_by[0]) == ({"regular": (1, 4)}, 1, "cycles-3")
    assert "| the model | 1 | 1 |" in str(noisy) and noisy.to_dict()["total"] == 1
    exact = brec(lambda: Fixed(triangles), TRIANGLES, ["basic"])
    assert (exact.total, exact.missed_as_exact) == (0, 1)
    by_place = brec(
        lambda: Fixed(lambda batch: torch.arange(len(batch)) % 2 + torch.randn(len(batch)) / 100), parts="dr"
    )
    assert by_place.unreliable == 1 and "unreliable" in by_place.warnings[0]


def test_it_resumes_only_the_same_run(tmp_path, caplog):
    def stop(stage, done, total):
        if "pairs 5" in stage:
            raise KeyboardInterrupt

    def stop_at_once(*_):
        raise KeyboardInterrupt

    run = partial(brec, transform=TRIANGLES, resume=tmp_path / "kept", epochs=1)
    with pytest.raises(KeyboardInterrupt):
        run(GIN, progress=stop)
    stages = set()
    assert run(GIN, progress=lambda stage, *_: stages.add(stage)) == run(GIN, resume=None)
    assert len(stages) == 1 and "1 of 2 jobs are reused" in caplog.text
    for changed in (
        partial(run, partial(GIN, act="tanh")),
        partial(run, GIN, seed=200),
        partial(run, GIN, epochs=2),
        partial(run, GIN, transform=partial(with_counts, longest=4)),
    ):
        caplog.clear()
        with pytest.raises(KeyboardInterrupt):
            changed(progress=stop_at_once)
        assert "0 of 2 jobs are reused" in caplog.text


def test_processes_give_the_same_result():
    assert brec(GIN, TRIANGLES, ["basic"], jobs=2, epochs=1) == brec(GIN, TRIANGLES, ["basic"], epochs=1)


def test_a_size_limit_leaves_out_pairs_and_says_so():
    result = brec("gin", max_nodes=6, epochs=1)
    assert result.parts == {"basic": (0, 1), "regular": (0, 1)} and "5 pairs are too large" in result.warnings[0]


def test_what_the_protocol_cannot_take_is_refused():
    for arguments, words in [((PlainPPGN,), "16 outputs"), ((GIN, None, ["sr25"]), "basic, regular")]:
        with pytest.raises(ExpgenError, match=words):
            brec(*arguments)
