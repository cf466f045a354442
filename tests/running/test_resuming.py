"""Kept jobs are reused for the model that ran them, and for no other."""

import numpy as np
import pytest
from torch_geometric.nn import GIN

from expgen.pyg import cross_validate, load

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def run(made, tmp_path, caplog):
    """Return the training losses, and the number of jobs that were reused."""

    def losses(build, dataset=None, resume=tmp_path, **options):
        caplog.clear()
        scores = cross_validate(build, dataset or made(pairs=20), None, epochs=1, resume=resume, **options)
        reused = [record.args[0] for record in caplog.records if "jobs are reused" in record.msg]
        return [run["curve"][0]["train_loss"] for run in scores.runs], sum(reused)

    return losses


@pytest.mark.parametrize("change", [{"hidden_channels": 64}, {"act": "tanh"}, {"dropout": 0.1}])
def test_a_loop_over_settings_gets_each_models_own_result(run, change):
    settings = {}

    def build():
        return GIN(**{"in_channels": 2, "hidden_channels": 8, "num_layers": 2, "out_channels": 2} | settings)

    first, _ = run(build)
    settings.update(change)
    second, _ = run(build, resume=None)
    assert run(build) == (second, 0) and second != first
    settings.clear()
    assert run(build) == (first, 1)


def build():
    return GIN(2, 4, 1, 2)


def test_what_a_transform_does_counts(run, made):
    for shift, flip in ((0, 0), (1, 0), (1, 1)):

        def transform(graph, shift=shift, flip=flip):
            return graph.update({"x": graph.x + shift, "y": graph.y ^ flip})

        dataset = load(made(pairs=20), transform=transform)
        assert [run(build, dataset)[1] for _ in range(2)] == [0, 1]


def test_a_model_with_noise_that_cannot_be_seeded_still_resumes(run):
    generator = np.random.default_rng(0)

    def noisy(graph):
        return graph.update({"x": graph.x + generator.normal()})

    assert run(build, transform=noisy)[0] == run(build, transform=noisy)[0]


def test_more_seeds_reuse_the_earlier_seeds(run):
    (first,), _ = run(build)
    losses, reused = run(build, seeds=2)
    assert losses[0] == first and reused == 1


@pytest.mark.parametrize("content", [b"", b"[]", b"7", b'{"a": 1, "b": 2}', b"\xff"])
def test_damaged_and_foreign_files_cost_only_their_own_jobs(run, tmp_path, content):
    losses, _ = run(build, seeds=2)
    next(tmp_path.glob("*/job-*.json")).write_bytes(content)
    for folder in ("mine", "0123456789abcdef"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "run.json").write_bytes(content)
    assert run(build, seeds=2) == (losses, 1) and (tmp_path / "mine" / "run.json").read_bytes() == content
