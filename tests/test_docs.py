"""The manual's examples run. `python` and `console` blocks are run in order, and `sh` blocks in their quick form."""

import re
import runpy
import shlex
import shutil

import networkx as nx
import pytest
from conftest import ROOT

import expgen
from expgen.cli import expgen as command_line
from expgen.evaluation import benchmarks

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, languages="python|console"):
    return re.findall(rf"^```({languages})\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_examples_run(page, cli, tmp_path):
    shutil.copytree(ROOT / "data" / "examples", tmp_path / "data" / "examples")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    names = {}
    for language, code in blocks(page):
        if language == "python":
            exec(code, names)
            continue
        for command, shown in re.findall(r"^\$ expgen (.*)\n((?:[^$].*\n|\n)*)", code, re.MULTILINE):
            outcome = cli("", *shlex.split(command, comments=True))
            assert outcome.status == 0, outcome
            assert all(line in outcome.out for line in shown.splitlines() if line != "..."), outcome.out


SHELL_LINES = {line for page in PAGES for _, code in blocks(page, "sh") for line in code.splitlines()}
QUICK_FORMS = {
    "expgen evaluate": "expgen evaluate --quick",
    " --model gin --on": " --on",
    "exp,csl,brec,substructures --jobs 2": "brec --jobs 2",
    "expgen baseline": "expgen baseline --epochs 1",
    "expgen make-task": "expgen make-task --pairs 4 --extrapolate none",
    "--level 4 --pairs 10": "--level 2 --pairs 2",
}
FILES = {
    "model.py": "from torch_geometric.nn import GIN\nbuild = lambda in_channels, out_channels: "
    "GIN(in_channels, 8, 1, out_channels)",
    "mine.py": "import networkx as nx\nspectrum = lambda graph: sorted(nx.adjacency_spectrum(graph).real)\n"
    "is_outerplanar = lambda graph: nx.is_planar(nx.Graph([*graph.edges, *((-1, node) for node in graph)]))",
    "rings.py": "import networkx as nx\nhas_6_ring = lambda graph: 6 in map(len, nx.simple_cycles(graph, 6))",
    "molecules.smi": "".join(f"c1ccccc1{'C' * chain}c1ccccc1\n" for chain in range(6)),
    "molecules.csv": "smiles,solubility\nCCO,1.1\nCCC,-1.9\n",
    "one.g6": "EhEG\n",
    "formulas/a.cnf": "p cnf 1 1\n1 0\n",
}


def test_the_other_shell_lines_are_run_elsewhere():
    """`.ci/run` runs the targets of make, and test_faults.py starts Dask as the manual does."""
    others = [line for line in SHELL_LINES if not line.startswith("expgen ")]
    assert all(re.match(r"make \w+ |(\w+=1 )?dask (scheduler|worker) ", line) for line in others)


@pytest.mark.parametrize("line", sorted(line for line in SHELL_LINES if line.startswith("expgen ")))
def test_shell_examples_run(line, cli, made, tmp_path, request, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    nx.write_graphml(nx.path_graph(6), tmp_path / "other.graphml")
    shutil.copytree(made(pairs=20), tmp_path / "data" / "EXP")
    cli("export data/EXP --format tu --name molecules --out .")

    for full, quick in QUICK_FORMS.items():
        line = line.replace(full, quick)
    words = shlex.split(line, comments=True)[1:]
    if "--dask" in words:
        words[words.index("--dask") + 1] = request.getfixturevalue("dask_cluster").scheduler.address
    if "motif" in words:  # one task stands for the suite
        monkeypatch.setitem(benchmarks._GROUPS, "motif", ["motif-rwse"])
    elif "tasks" in words:
        monkeypatch.setitem(benchmarks._GROUPS, "tasks", ["task-in-triangle"])
    elif words[0] == "evaluate":
        monkeypatch.setitem(benchmarks._GROUPS, "substructures", ["substructures-star"])
        request.getfixturevalue("published_in_full")
    outcome = cli("", *words)
    assert outcome.status == 0 and "error" not in outcome.err, outcome


@pytest.mark.parametrize(("name", "expected"), [("own_family", "'pairs': 100"), ("own_model", "Matches: rwse")])
def test_example_scripts_run(name, expected, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"), run_name="__main__")
    assert expected in capsys.readouterr().out


def test_links_lead_somewhere():
    def exists(page, link):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE) if anchor else []
        return (
            anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
            if anchor
            else target.exists()
        )

    links = [
        (page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)]+)", page.read_text(encoding="utf-8"))
    ]
    assert links and [link for page, link in links if not exists(page, link)] == []


def test_the_option_reference_is_the_commands_own_help():
    written = runpy.run_path(str(ROOT / "docs" / "options.py"))["page"]()
    assert written == (ROOT / "docs" / "cli.md").read_text(encoding="utf-8"), "run python docs/options.py"
    options = [option for command in command_line.commands.values() for option in command.params]
    assert [option.opts for option in options if option.param_type_name == "option" and not option.help] == []


def test_the_release_has_one_number():
    assert f"\nversion: {expgen.__version__}\n" in (ROOT / "CITATION.cff").read_text()
    assert re.search(r"^## (.*)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)[1] == expgen.__version__
