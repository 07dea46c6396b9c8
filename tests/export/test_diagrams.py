import html
import itertools
import re
from xml.etree import ElementTree

import pytest
from export.machines import AWKWARD, tangled_machine
from pygraphviz import AGraph

from ethomata.api.export import export
from ethomata.api.model import Model
from ethomata.errors import InputError
from ethomata.examples.foraging import true_machine
from ethomata.exporting.colours import action_colours
from ethomata.exporting.diagram import diagram_svg

SHOWN = [name.replace("\n", " ").replace("\0", "") for name in AWKWARD]


def groups(svg, kind):
    return ElementTree.fromstring(svg).findall(f".//{{*}}g[@class='{kind}']")


def words(group):
    return " ".join(text.text.strip() for text in group.findall("{*}text"))


def test_every_action_has_a_colour_of_its_own():
    colours = action_colours(map(str, range(200))).values()
    assert len(set(colours)) == 200
    assert all(re.fullmatch("#[0-9a-f]{6}", colour) for colour in colours)


def test_the_diagram_marks_each_state_and_rule_and_speaks_in_seconds():
    machine = true_machine()
    svg, colours = diagram_svg(machine), action_colours(machine.action_names)
    for group in groups(svg, "state"):
        name = machine.switching.states[int(group.get("data-state"))].name
        assert (words(group), group.find("{*}path").get("fill")) == (name, colours[name])
    arrows = {group.get("data-rules"): words(group) for group in groups(svg, "rule")}
    assert arrows["0 1"] == "when bumped; otherwise, once in 61 s"
    assert sorted(" ".join(arrows).split()) == list("0123456")


@pytest.mark.parametrize("count", [1, 2, 15, 40])
def test_states_never_overlap_and_each_keeps_a_way_in_and_out(count):
    svg = diagram_svg(tangled_machine([f"action {index}" for index in range(count)], exits=count - 1))
    spans = []
    for group in groups(svg, "state"):
        numbers = [float(number) for number in re.findall(r"-?[\d.]+", group.find("{*}path").get("d"))]
        spans.append([(min(numbers[axis::2]), max(numbers[axis::2])) for axis in (0, 1)])
    assert len(spans) == count
    for one, other in itertools.combinations(spans, 2):
        assert any(a[1] < b[0] or b[1] < a[0] for a, b in zip(one, other, strict=True))
    arrows = groups(svg, "rule")
    for end in ("data-source", "data-target"):
        assert len({arrow.get(end) for arrow in arrows}) == (count if count > 1 else 0)
    assert (f"not drawn: {count * (count - 1) - len(arrows)}" in svg) == (count > 2)


def test_awkward_names_stay_text_in_svg(capfd):
    svg = diagram_svg(tangled_machine(AWKWARD))
    assert {words(group).removesuffix(" 14% of the time") for group in groups(svg, "state")} == set(SHOWN)
    assert "<script" not in svg
    assert capfd.readouterr().err == ""


def test_graphviz_reads_every_state_and_switch_from_dot():
    graph = AGraph(string=export(Model(tangled_machine(AWKWARD, exits=6)), "dot"))
    assert (len(graph.nodes()), len(graph.edges())) == (7, 42)


def test_awkward_names_are_entities_in_mermaid():
    text = export(Model(tangled_machine([*AWKWARD, "direction LR", "_a_"])), "mermaid")
    labels = [label.split("<br>")[0] for label in re.findall(r'^    state "(.*)" as s\d+$', text, re.MULTILINE)]
    assert all(re.fullmatch(r"(#\d+;|[\w ])+", label) for label in labels)
    assert [html.unescape(label.replace("#", "&#")) for label in labels] == [*SHOWN, "direction LR", "_a_"]
    assert "direction LR" not in text


def test_the_extension_names_the_format_and_an_unknown_one_writes_nothing(tmp_path):
    model = Model(true_machine())
    assert export(model, path=tmp_path / "a.mmd") == (tmp_path / "a.mmd").read_text() == export(model, "mermaid")
    with pytest.raises(InputError, match='Did you mean "scxml"'):
        export(model, "sxcml", tmp_path / "b")
    with pytest.raises(InputError, match="No format"):
        export(model, path=tmp_path / "b.png")
    assert [path.name for path in tmp_path.iterdir()] == ["a.mmd"]
