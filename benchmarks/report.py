"""The size of the report, and the time to write and to open it, for 0.2 and 2 million frames.

python -m benchmarks.report [many | long]
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from playwright.sync_api import sync_playwright

import ethomata
from ethomata.api.report import report

DATA = Path(__file__).parents[2] / "shared" / "data" / "foraging"
UNTIL_DRAWN = """async () => {
    while ([...document.querySelectorAll("figure")].some((one) => one.clientWidth && !one.firstChild)) {
        await new Promise(requestAnimationFrame);
    }
    await new Promise(requestAnimationFrame);
    return performance.now() / 1000;
}"""


def copies(folder: Path, count: int, shape: str) -> list[Path]:
    """The second foraging run, as `many` files or end to end in one `long` file."""
    run = pl.read_parquet(DATA / "second.parquet").drop("recording", strict=False)
    span = run["frame"].n_unique()
    parts = [run.with_columns(pl.col("frame") + span * copy) for copy in range(count)]
    paths = []
    for number, table in enumerate(parts if shape == "many" else [pl.concat(parts)]):
        paths.append(folder / f"run{number}.parquet")
        table.write_parquet(paths[-1])
    return paths


def seconds_to_open(page: Path) -> float:
    """From asking for the file until all is drawn, in a browser that is already running."""
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        tab = browser.new_page(viewport={"width": 1366, "height": 768})
        tab.goto(page.as_uri())
        return tab.evaluate(UNTIL_DRAWN)


def main(shapes: list[str]) -> None:
    with ethomata.quiet(), tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model = ethomata.learn(DATA / "first.parquet", study=DATA / "study.toml")
        page = folder / "report.html"
        report(model, pl.read_parquet(DATA / "second.parquet").filter(pl.col("frame") < 50), page)
        print("files      frames  written in, s  size, MB  opens in, s")
        for shape in shapes:
            for count in (2, 20):
                files = copies(folder, count, shape)
                began = time.perf_counter()
                report(model, files, page)
                took, size = time.perf_counter() - began, page.stat().st_size / 1e6
                print(f"{len(files):5} {108_000 * count:11,} {took:14.1f} {size:9.1f} {seconds_to_open(page):12.2f}")


if __name__ == "__main__":
    main(sys.argv[1:] or ["many", "long"])
