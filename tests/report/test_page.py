"""The report, driven in Chromium. `visiting` fails a test on any console error or outside request."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from browsing import LAPTOP, PHONE, chromium, visiting

import ethomata
from ethomata.api.report import report

AWKWARD = [
    "<script>alert(1)</script>",
    'a"b',
    "</script><img src=//example.invalid/x>",
    "$title & <!--",
    "grooming the left hind leg with the right middle leg, slowly",
    "a_very_long_name_without_any_spaces_in_it_at_all",
]
# A click that opens a clip also plays it, and on a slow machine it would be far on before the next step.
PAUSE_AT_ONCE = "addEventListener('click', ({ isTrusted }) => isTrusted && document.getElementById('play').click())"
LAYOUT_FAULTS = Path(__file__).with_name("layout_faults.js").read_text()


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


def written(folder, table, **options):
    with ethomata.quiet():
        report(ethomata.learn(table, study={"fps": 25}, **options), table, folder / "report.html")
    return folder / "report.html"


@pytest.fixture(scope="module")
def crowded_page(tmp_path_factory):
    """Fifteen gaits with awkward names, and no arena. One agent is lost for a while."""
    rng, names = np.random.default_rng(0), np.array([*AWKWARD, *(f"gait {number}" for number in range(9))])
    gaits = np.repeat((np.arange(6)[:, None] * 5 + rng.integers(1, 3, (6, 14)).cumsum(1)) % 15, 10, axis=1)
    headings = np.cumsum((gaits % 5 - 2) * 0.08 + rng.normal(0, 0.02, gaits.shape), axis=1)
    places = np.cumsum((1 + gaits // 5 + rng.normal(0, 0.05, gaits.shape)) * np.exp(1j * headings), axis=1)
    agents, frames = np.indices(gaits.shape).reshape(2, -1)
    tracks = pl.DataFrame(
        {
            "recording": "<i>day</i>",
            "id": [f'<b>"{agent}' for agent in agents],
            "frame": frames + 1000,
            "x": places.real.ravel(),
            "y": places.imag.ravel(),
            "action": names[gaits.ravel()],
        }
    )
    return written(tmp_path_factory.mktemp("crowded"), tracks.filter((agents > 0) | (abs(frames - 70) > 20)))


@pytest.fixture(scope="module")
def log_page(tmp_path_factory):
    """A thermostat of two states."""
    rng = np.random.default_rng(0)
    warmth = 20 + 3 * np.sin(np.arange(240) / 5) + rng.normal(0, 0.05, 240)
    cold = warmth < 19
    log = pl.DataFrame(
        {
            "<u>warmth": warmth,
            "power": 5 * cold + rng.normal(0, 0.1, 240),
            "lamp": np.where(cold, "<on>", "off"),
            "action": np.where(cold, "heat", "rest"),
        }
    )
    return written(tmp_path_factory.mktemp("log"), log, inputs=["<u>warmth"], outputs=["power", "lamp"])


def lit_state(page):
    return page.locator(".live .state.lit > title").text_content()


def test_it_plays_pauses_and_scrubs(browser, forager_page):
    with visiting(browser, forager_page.as_uri()) as page:
        picture = "document.querySelector('#simulated canvas').toDataURL()"
        at_first = page.evaluate(picture)
        page.click("#play")
        page.wait_for_function("Number(document.getElementById('scrub').value) > 5")
        page.click("#play")
        paused = page.input_value("#scrub")
        assert page.evaluate(picture) != at_first
        page.wait_for_timeout(150)
        assert page.input_value("#scrub") == paused
        page.fill("#scrub", "660")
        assert page.inner_text("#time") == "20.0 s"


def test_clicking_an_agent_lights_its_true_state_and_trigger(browser, forager_page, foragers):
    earlier = pl.col("state").shift(4).over("id")
    agents = foragers.filter(kind="agent").filter(pl.col("state") == "to_base", earlier == "to_target")
    carrier = agents.filter(carrying=1).row(2, named=True)
    with visiting(browser, forager_page.as_uri()) as page:
        page.fill("#scrub", str(carrier["frame"]))
        arena = page.locator("#real .arena")
        width, height = (arena.bounding_box()[side] for side in ("width", "height"))
        scale = (min(width, height) - 20) / 10
        x, y = width / 2 + (carrier["x"] - 5) * scale, height / 2 - (carrier["y"] - 5) * scale
        arena.click(position={"x": x, "y": y})
        assert page.inner_text("#real .status").startswith(f"Agent {carrier['id']} is in")
        assert lit_state(page) == "to_base"
        assert page.inner_text("#real .trigger") == "when holding"
        assert "when holding, go to to_base" in page.locator(".live .rule.lit > title").text_content()
        page.click("#follow-simulated")
        assert lit_state(page) == page.inner_text("#simulated .status .named")


def test_an_example_opens_on_a_bout_of_its_action(browser, forager_page):
    with visiting(browser, forager_page.as_uri()) as page:
        page.evaluate(PAUSE_AT_ONCE)
        for card in page.locator("#actions .card").all():
            card.locator(".example").first.click()
            page.fill("#scrub", "21")
            assert lit_state(page) == card.locator("h3").inner_text()


def test_the_ethogram_opens_the_agent_and_moment_clicked(browser, forager_page):
    with visiting(browser, forager_page.as_uri()) as page:
        page.evaluate(PAUSE_AT_ONCE)
        ethogram = page.locator("#ethogram figure svg")
        ethogram.click(position={"x": ethogram.bounding_box()["width"] / 2, "y": 3 * 22 + 8})
        assert page.inner_text("#real .status").startswith("Agent a3 ")
        assert 420 < int(page.input_value("#scrub")) < 460


def test_a_log_plays_as_time_series(browser, log_page):
    with visiting(browser, log_page.as_uri()) as page:
        assert page.locator("canvas.series").count() == 2
        for frame, state in ((8, "rest"), (24, "heat")):
            page.fill("#scrub", str(frame))
            assert lit_state(page) == state
        with page.expect_download() as saving:
            page.click("#real .save")
        assert {"<u>warmth (input)", "lamp (output)", "<on>"} <= texts_in(saving.value.path())


def texts_in(svg):
    return {text.text for text in ElementTree.parse(svg).iter("{http://www.w3.org/2000/svg}text")}


def test_names_stay_text_in_the_page_and_in_saved_figures(browser, crowded_page):
    with visiting(browser, crowded_page.as_uri()) as page:
        assert set(AWKWARD) <= set(page.locator("#actions h3").all_inner_texts())
        assert page.locator("img, b, i").count() == 0
        assert page.locator("script").count() == 2
        assert page.inner_text("#quality h3") == "<i>day</i>"
        for section, expected in (("#machine", 'a"b'), ("#ethogram", AWKWARD[0]), ("#real", AWKWARD[2])):
            with page.expect_download() as saving:
                page.locator(f"{section} .save").click()
            assert saving.value.suggested_filename.endswith(".svg")
            assert expected in texts_in(saving.value.path())


def test_every_state_shows_a_way_out_while_rare_rules_are_folded_away(browser, crowded_page):
    with visiting(browser, crowded_page.as_uri()) as page:
        assert page.locator(".states li:visible").count() < page.locator(".states li").count()
        assert all(state.locator("li:visible").count() for state in page.locator(".states > div").all())


def test_a_lost_agent_is_said_to_be_unseen(browser, crowded_page):
    with visiting(browser, crowded_page.as_uri()) as page:
        page.select_option("#agent", label='<b>"0')
        page.fill("#scrub", "70")
        assert page.inner_text("#real .status") == 'Agent <b>"0 is not seen.'
        assert page.locator(".live .lit").count() == 0


@pytest.mark.parametrize("name", ["forager_page", "crowded_page", "log_page"])
def test_nothing_overlaps_or_is_cut_off_on_a_laptop_or_a_phone(browser, name, request):
    with visiting(browser, request.getfixturevalue(name).as_uri()) as page:
        page.evaluate("document.querySelectorAll('.more').forEach((button) => button.click())")
        for width, height in (LAPTOP, PHONE):
            page.set_viewport_size({"width": width, "height": height})
            page.evaluate("async () => { for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame) }")
            assert page.evaluate(LAYOUT_FAULTS) == []
