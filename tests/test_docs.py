"""The manual's examples run. `python` and `console` blocks are run in order; `sh` and `text` blocks are not."""

import re
import runpy
import shlex
import shutil

import pytest
from conftest import ROOT

from expgen.cli import expgen as command_line

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(python|console)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_examples_run(page, cli, tmp_path, one_pair_a_step):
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


@pytest.mark.parametrize(("name", "expected"), [("own_family", "'pairs': 100"), ("own_model", "Matches: rwse")])
def test_example_scripts_run(name, expected, capsys, tmp_path, monkeypatch, one_pair_a_step):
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
