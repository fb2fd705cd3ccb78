"""How smoothly a listing of 50,000 instructions scrolls, as a ratio to a short one in the same browser.

python benchmarks/scrolling.py            needs the Chromium that the tests install
"""

import shutil
import statistics
import sys

from msgspec import structs
from playwright.sync_api import Browser, sync_playwright

import kernelscope
from kernelscope.records.builds import Outcome
from kernelscope.records.listing import Listing

SHORT, LONG, TARGET = 500, 50_000, 1.25
SOURCE = "kernel void f(global float *x) { x[get_global_id(0)] = powr(x[0], x[get_global_id(0)]); }"
# Each frame scrolls by more than a screenful, so that every row in view is new.
SCROLL = """async (node) => {
    const gaps = [];
    let last = await new Promise(requestAnimationFrame);
    for (let frame = 1; frame <= 300; frame++) {
        node.scrollTop = (frame * 0.381966) % 1 * (node.scrollHeight - node.clientHeight);
        const now = await new Promise(requestAnimationFrame);
        gaps.push(now - last);
        last = now;
    }
    return gaps;
}"""


def page_of(length: int) -> str:
    """A report whose listing repeats a real kernel's instructions up to ``length``."""
    report = kernelscope.analyze(SOURCE, "Turks")
    entry, listing = report.entries[0], report.listing("f", "Turks")
    code = (*(listing.code[:-1] * length)[: length - 1], listing.code[-1])
    outcome = Outcome.of(Listing(listing.signature, listing.figures, code, listing.opcodes, listing.residency))
    return kernelscope.Report(
        [structs.replace(entry, result=structs.replace(entry.result, outcomes=(outcome,)))]
    ).to_html()


def frame_milliseconds(browser: Browser, html: str) -> float:
    """The mean time from one frame to the next."""
    page = browser.new_page()
    page.set_content(html)
    mean: float = statistics.mean(page.locator(".ks-listing .ks-scroller").evaluate(SCROLL))
    page.close()
    return mean


def main() -> int:
    pages = page_of(LONG), page_of(SHORT)
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found, args=["--disable-gpu"])
        pairs = [[frame_milliseconds(browser, html) for html in pages] for _ in range(3)]
    long, short = (statistics.median(side) for side in zip(*pairs, strict=True))
    print(f"a frame: {long:.1f} ms at {LONG:,} / {short:.1f} ms at {SHORT} = {long / short:.2f}, at most {TARGET}")
    return int(long / short > TARGET)


if __name__ == "__main__":
    sys.exit(main())
