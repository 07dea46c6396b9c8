import csv
import subprocess
import sys
import tomllib
from contextlib import contextmanager

import av
import numpy as np
import polars as pl
import pytest
from browsing import chromium, visiting
from playwright.sync_api import expect

from ethomata.labelling.opening import open_desk
from ethomata.labelling.server import listening, serving

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@contextmanager
def command(*words):
    line = [sys.executable, "-m", "ethomata", "label", *map(str, words), "--no-browser", "--quiet"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


@contextmanager
def opened(browser, desk):
    with (
        listening(0) as listener,
        serving(desk, listener) as addresses,
        visiting(browser, addresses.once) as page,
    ):
        expect(page.locator("#position")).to_contain_text("frame")
        yield page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def name(page, text):
    page.locator("#name").fill(text)
    press(page, "Enter")


def bouts(path):
    with path.open(newline="") as file:
        return [row[1:] for row in csv.reader(file)][1:]


def test_three_bouts_outlive_a_killed_server_and_their_names_stay_text(browser, day1, output):
    with command(day1, "-o", output) as (process, address), visiting(browser, address, server_dies=True) as page:
        expect(page.locator("#position")).to_have_text("frame 0")
        press(page, " ")
        expect(page.locator("#position")).not_to_have_text("frame 0")
        press(page, " ")
        page.locator("#scrub").fill("100")
        press(page, "i", "Shift+ArrowRight", "n")
        name(page, "<script>")
        press(page, "ArrowRight", "ArrowRight", "n")
        name(page, 'a"b')
        expect(page.locator("#totals")).to_contain_text("2 bouts")
        press(page, "ArrowDown", "Home", "i", "ArrowRight", "o", "2")
        expect(page.locator("#totals")).to_contain_text("3 bouts")
        press(page, "z")
        expect(page.locator("#notice")).to_have_text('Undid marking "a"b".')
        press(page, "1")
        expect(page.locator("#totals")).to_contain_text("3 bouts")
        process.kill()
        expect(page.locator("#problem")).to_contain_text("The server has stopped")
    assert bouts(output) == [
        ["a", "100", "130", "<script>"],
        ["a", "131", "133", 'a"b'],
        ["b", "0", "1", "<script>"],
    ]

    with command(day1, "-o", output) as (process, address), visiting(browser, address, server_dies=True) as page:
        expect(page.locator("#totals")).to_have_text("3 bouts · 36 frames")
        expect(page.locator(".action .name")).to_have_text(["<script>", 'a"b'])
        page.locator("#scrub").fill("132")
        expect(page.locator("#caption")).to_have_text('a · a"b')
        process.terminate()
        assert process.wait() == 0


def test_a_logs_proposals_are_named_in_one_stroke_and_then_agreed_with(browser, tmp_path, output):
    rng, fast = np.random.default_rng(0), np.arange(900) // 90 % 2
    log = pl.DataFrame({"<b>wheel": fast + rng.normal(0, 0.05, 900), "mode": np.where(fast, "on", "off")})
    desk = open_desk(log, output, outputs=log.columns)
    with opened(browser, desk) as page:
        expect(page.locator("#proposal")).to_contain_text("A discovered action")
        press(page, "p")
        for count, action in enumerate(["one", "two"], 1):
            press(page, "Enter")
            name(page, action)
            expect(page.locator("#totals")).to_contain_text(f"{2 * count} bouts")
        expect(page.locator("#accuracy")).to_have_text("100%")
        expect(page.locator("#proposal")).to_contain_text("Agree")
        before = page.locator("#totals").inner_text()
        press(page, "Enter")
        expect(page.locator("#totals")).not_to_have_text(before)
    pairs = {(action, fast[(int(start) + int(end)) // 2]) for _, start, end, action in bouts(output)}
    assert len(pairs) == len(dict(pairs)) == 2


def test_the_video_shows_the_tracks_frame_and_drawings_land_on_its_pixels(browser, sit, tmp_path):
    with av.open(video := tmp_path / "day1.webm", "w") as film:
        stream = film.add_stream("libvpx", rate=10, width=64, height=48)
        for frame in range(20):
            film.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((48, 64, 3), 12 * frame, np.uint8))))
        film.mux(stream.encode())
    (study := tmp_path / "tank.toml").write_text("fps = 10\n")
    grey = "arena.getContext('2d').getImageData(arena.width / 2, arena.height / 2 + 90, 1, 1).data[0]"
    with opened(browser, sit(study=study, videos=[video])) as page:
        for frame in (7, 15, 14):
            page.locator("#scrub").fill(str(frame))
            page.wait_for_function(f"() => Math.abs({grey} - {12 * frame}) < 5")
        page.locator("#tool").select_option("arena circle")
        box = page.locator("#arena").bounding_box()
        scale = min((box["width"] - 20) / 64, (box["height"] - 20) / 48)
        for x, y in (30, 10), (20, 20), (10, 10):
            page.mouse.click(
                box["x"] + box["width"] / 2 + (x - 32) * scale,
                box["y"] + box["height"] / 2 + (y - 24) * scale,
            )
        expect(page.locator("#notice")).to_have_text("Drawn into tank.toml.")
    circle = tomllib.loads(study.read_text())["arena"]["circle"]
    assert [*circle["at"], circle["radius"]] == pytest.approx([20, 10, 10], abs=0.3)


def test_bouts_are_dragged_out_cleared_and_renamed_beside_another_programs_edits(browser, sit, output):
    with opened(browser, sit()) as page:
        box = page.locator("#timeline").bounding_box()
        left, per_frame = box["x"] + 56, (box["width"] - 56) / 300
        page.mouse.move(left + 50.5 * per_frame, box["y"] + 30)
        page.mouse.down()
        page.mouse.move(left + 20.5 * per_frame, box["y"] + 30)
        page.mouse.up()
        press(page, "n")
        name(page, "NA")
        expect(page.locator("#notice")).to_contain_text("another name")
        press(page, "1")
        name(page, "run")
        expect(page.locator("#totals")).to_have_text("1 bout · 31 frames")
        output.write_text(output.read_text() + "day1,a,100,109,rest\n")
        expect(page.locator(".action .name")).to_have_text(["run", "rest"])
        page.get_by_label("Rename run").click()
        name(page, "dash")
        expect(page.locator(".action .name")).to_have_text(["dash", "rest"])
        page.locator("#scrub").fill("105")
        press(page, "s", "i", "Delete")
        expect(page.locator("#totals")).to_have_text("2 bouts · 36 frames")
    assert bouts(output) == [["a", "20", "50", "dash"], ["a", "100", "104", "rest"]]
