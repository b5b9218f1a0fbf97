"""The reference pages name all that the code has, and nothing else."""

import inspect
import re
from importlib import import_module

import click
import pytest

import tokwright
from tests.docs import pages
from tokwright.cli.app import COMMANDS, App

SOURCE = pages.ROOT / "src" / "tokwright"


def options_in(text):
    return set(re.findall(r"`(--[\w-]+)", text))


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_exactly_the_options_of_its_section(name):
    sections = pages.sections("commands.md")
    documented = options_in(sections[name])
    for group in re.findall(r"(\w+ options)[,.]", sections[name]):
        documented |= options_in(sections[group.capitalize()])
    parameters = App().get_command(None, name).params
    options = [one for one in parameters if isinstance(one, click.Option)]
    assert documented == {flag for one in options for flag in (*one.opts, *one.secondary_opts)}


@pytest.mark.parametrize("name", tokwright.__all__)
def test_a_public_name_is_documented(name):
    thing = getattr(tokwright, name)
    assert inspect.getdoc(thing)
    if inspect.isclass(thing):
        assert name in pages.sections("library.md")
        return
    sections = pages.sections("library.md")
    arguments = re.search(rf"`{name}\((.*?)\)`", sections.get(name, sections["Jobs"]))[1]
    positional = re.findall(r"(?:^|, )(\w+)(?=,|$)", arguments)
    assert list(inspect.signature(thing).parameters)[: len(positional)] == positional


@pytest.mark.parametrize("name", ["Tokenizer", "Ragged"])
def test_every_public_member_is_documented(name):
    section = pages.sections("library.md")[name]
    members = [one for one in dir(getattr(tokwright, name)) if not one.startswith("_")]
    assert [one for one in members if not re.search(rf"[`.]{one}[`(]", section)] == []


def documented_limits():
    rows = re.findall(r"\| ([\d,]+) ?([MG]iB)? \|[^|]*\| `([\w.]+)` \|", pages.text("limits.md"))
    units = {"": 1, "MiB": 1 << 20, "GiB": 1 << 30}
    return {name: int(number.replace(",", "")) * units[unit] for number, unit, name in rows}


def test_limits_have_their_documented_values():
    def value(name):
        module, _, constant = name.rpartition(".")
        return getattr(import_module(f"tokwright.{module}"), constant)

    assert {name: value(name) for name in documented_limits()} == documented_limits()


def test_every_limit_is_documented():
    limits = {
        ".".join((*path.relative_to(SOURCE).with_suffix("").parts, constant))
        for path in SOURCE.rglob("*.py")
        for constant in re.findall(r"^(M(?:AX|IN)_\w+) =", path.read_text("utf-8"), re.MULTILINE)
    }
    assert limits - set(documented_limits()) == set()


def test_every_environment_variable_is_documented():
    source = "".join(path.read_text("utf-8") for path in SOURCE.rglob("*.py"))
    section = pages.sections("limits.md")["Environment variables"]
    assert set(re.findall(r"TOKWRIGHT_\w+", source)) == set(re.findall(r"TOKWRIGHT_\w+", section))


def links(page):
    prose = re.sub(r"`[^`\n]*`", "", "".join(pages.sections(page).values()))
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)


@pytest.mark.parametrize("page", pages.PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in links(page):
        target = pages.PAGES[page].parent / (file or page)
        assert target.is_file()
        if anchor:
            headings = (re.sub(r"[^\w -]", "", one.lower()) for one in pages.sections(target.name))
            assert anchor in [heading.replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    listed = {file.removeprefix("docs/") for file, _ in links("README.md")}
    assert set(pages.PAGES) - listed == {"README.md"}
