from dataclasses import replace
from xml.etree import ElementTree

from export.machines import tangled_machine

from ethomata.exporting.diagram import diagram_svg
from ethomata.machine.switching import Rule


def test_a_state_that_leads_to_many_does_not_make_a_ribbon_of_the_diagram():
    hub, *others = names = [f"swimming at speed {number}" for number in range(15)]
    rules = [Rule(*ends, None, 0.01, 10, 99) for other in others for ends in ((hub, other), (other, hub))]
    machine = tangled_machine(names)
    svg = diagram_svg(replace(machine, switching=replace(machine.switching, rules=tuple(rules))))
    assert float(ElementTree.fromstring(svg).attrib["viewBox"].split()[2]) < 1300


def test_a_notebook_shows_a_model_as_its_diagram(forager_model):
    states = ElementTree.fromstring(forager_model._repr_html_()).findall(".//{*}g[@class='state']/{*}title")
    assert {title.text for title in states} == {"explore", "loiter", "to_base", "to_target"}
