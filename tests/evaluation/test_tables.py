"""A table can go into a paper as it stands, also after a run that was cut short."""

import shutil
import subprocess

import pytest
from torch_geometric.nn import GIN

from expgen.pyg import evaluate
from expgen.text.grid import Grid

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
PAPER = r"""
\documentclass{article}
\usepackage{booktabs,graphicx}
\begin{document}
See Table~\ref{tab:scores}.
\input{scores}
\bibliographystyle{plain}
\bibliography{expgen}
\end{document}
"""


def gin(in_channels, out_channels):
    return GIN(in_channels, 8, 1, out_channels)


def test_the_best_scores_are_the_highest_or_the_lowest():
    rows = [["a", "9.5%†", "1,200"], ["b", "10.0% ± 1%", "900"], ["c", "failed", "900"], ["ceiling", "100%", "0"]]
    grid = Grid("", ["model", "accuracy", "pairs"], [rows]).with_best(range(3), {1: False, 2: True})
    assert grid.best == {(1, 1), (1, 2), (2, 2)}


def test_the_latex_has_what_a_paper_needs_and_compiles(published, tmp_path):
    table = evaluate(
        {'"Ours" & β_$1': gin, "gin": "gin"}, ["brec", "sr25-unseparated"], epochs=1, batch_size=64, layers=1
    )
    assert table.save(tmp_path / "scores.tex") == [tmp_path / "scores.tex", tmp_path / "expgen.bib"]
    latex = (tmp_path / "scores.tex").read_text()
    parameters = sum(weight.numel() for weight in gin(1, 16).parameters())
    expected = (
        r"\label{tab:scores}",
        "``Ours''",
        r"\textbf{281",
        r"Wang and Zhang~\cite{wang2024}",
        f" to {parameters}",
    )
    assert [text for text in expected if text not in latex] == []
    assert "mean" not in table.caption

    if not shutil.which("pdflatex"):
        pytest.skip("LaTeX is not installed")
    (tmp_path / "paper.tex").write_text(PAPER)
    for program in ("pdflatex -halt-on-error", "bibtex", "pdflatex -halt-on-error", "pdflatex -halt-on-error"):
        run = subprocess.run([*program.split(), "paper"], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "undefined" not in run.stdout and "Overfull" not in run.stdout


def test_a_bibliography_of_the_users_is_left_alone(published, tmp_path):
    (tmp_path / "expgen.bib").write_text("mine")
    table = evaluate(gin, "csl", epochs=1)
    assert table.save(tmp_path / "t.tex") == [tmp_path / "t.tex"] and (tmp_path / "expgen.bib").read_text() == "mine"
    assert "over folds" in table.caption and "seeds" not in table.caption


def test_a_ceiling_that_needs_memorising_is_not_printed(published):
    table = evaluate(gin, ["substructures-triangle", "brec"], quick=True)
    assert [row[1] for row in table.grid().rows[1:]] == ["-", "-"]
    assert "of 3 pairs" in str(table) and "400" not in str(table)


def test_ctrl_c_leaves_the_finished_cells_and_a_resumed_table_can_grow(made, tmp_path, caplog):
    def stop(stage, *_):
        if stage.startswith("GCN"):
            raise KeyboardInterrupt

    options = {"on": made(pairs=20), "epochs": 1, "layers": 1, "resume": tmp_path}
    with pytest.raises(KeyboardInterrupt) as interruption:
        evaluate(["Ours=gin", "gcn"], **options, progress=stop)
    assert [row[:2] for row in interruption.value.finished.grid().rows] == [["Ours", "50.0%†"], ["GCN", "unfinished"]]
    assert len(evaluate(["rwse", "Ours=gin"], **options).cells) == 2 and "1 of 2 jobs are reused" in caplog.text


def test_place_draws_several_named_models_in_one_picture(cli, tmp_path):
    found = cli("place First=gin --model Second=rwse --step rwse --plot order.svg --json").json
    assert [(entry["model"], entry["not_bounded_by"][:1]) for entry in found] == [("First", []), ("Second", ["1-wl"])]
    assert all(name in (tmp_path / "order.svg").read_text() for name in ("First", "Second"))
