"""The reference pages agree with the product."""

import inspect
import re
from pathlib import Path

import pytest

import ethomata
from ethomata.cli.main import build_parser

ROOT = Path(__file__).parents[2]
PAGES = {path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]}


def test_every_command_and_option_is_in_the_manual():
    manual, table = "\n".join(PAGES.values()), PAGES[ROOT / "docs/commands.md"]
    (choices,) = build_parser()._subparsers._group_actions
    for name, command in choices.choices.items():
        assert f"| `{name} " in table
        options = [action.option_strings for action in command._actions if action.option_strings]
        assert [spellings for spellings in options if not any(one in manual for one in spellings)] == []


def test_the_python_page_gives_each_function_as_it_is():
    written = dict(re.findall(r"`(\w+)\(([^`]*)\)`", PAGES[ROOT / "docs/python.md"]))
    functions = {name: one for name in dir(ethomata) if inspect.isfunction(one := getattr(ethomata, name))}
    assert set(functions) <= set(written)
    for name, function in functions.items():
        takes = set(inspect.signature(function).parameters)
        if "options" in takes:
            takes |= set(inspect.signature(getattr(ethomata.Model, name)).parameters)
        assert set(re.findall(r"\w+", written[name])) <= takes, name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / file).resolve() if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[target], re.M)
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]
