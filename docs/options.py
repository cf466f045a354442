"""Write the list of options in cli.md from the commands' own help: python docs/options.py"""

from pathlib import Path

import click

from expgen.cli import SECTIONS

PAGE = Path(__file__).with_name("cli.md")
HEADING = "## Options\n"
VALUES = {"integer": "N", "float": "X"}


def described(option):
    default = option.to_info_dict()["default"]
    default = ", ".join(default) if isinstance(default, list | tuple) else default
    text = " ".join((option.help or "").replace("[default:", "Default:").replace("]", ".").split())
    if default and default is not True and option.name != "jobs":  # that one depends on the machine
        text += f" Default: {default}."
    value = "|".join(option.type.choices) if isinstance(option.type, click.Choice) else option.metavar
    value = "" if option.is_flag else f" {value or VALUES.get(option.type.name.split()[0], option.type.name.upper())}"
    return f"- `{option.opts[0]}{value}`: {text.strip()}"


def page():
    lines, seen = [HEADING, "An option that several commands share is described under the first of them."], set()
    for command in (command for commands in SECTIONS.values() for command in commands):
        arguments = (entry.human_readable_name for entry in command.params if isinstance(entry, click.Argument))
        options = {described(entry): entry.opts[0] for entry in command.params if isinstance(entry, click.Option)}
        shared = [f"`{flag}`" for line, flag in options.items() if line in seen]
        lines += ["", f"### {' '.join([command.name, *arguments])}", "", " ".join(command.help.split()), ""]
        lines += [line for line in options if line not in seen] + [f"- As above: {', '.join(shared)}"] * bool(shared)
        seen |= options.keys()
    return PAGE.read_text(encoding="utf-8").partition(HEADING)[0] + "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
