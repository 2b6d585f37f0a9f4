"""Drag to pixels, for the first slider of every explorer, in JupyterLab in Chromium.

python benchmarks/dragging.py [PREFIX]
"""

import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

import nbformat

from grader.authoring.notebooks import notebook_of
from mlcourse.explore import every_explorer

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from support.browser import browser_page, open_notebook, run_all, server  # noqa: E402

# Runs in the page, so that no time goes on talking to it. A picture counts once it has loaded and the
# browser has painted again. First single moves, then a sweep of one second with a move every 16 ms.
DRAG = """async (explorer) => {
  const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const handle = explorer.querySelector('.noUi-handle'), painted = [];
  const track = explorer.querySelector('.noUi-base').getBoundingClientRect();
  const grip = handle.getBoundingClientRect();
  const mouse = (type, x) => handle.dispatchEvent(new MouseEvent(type,
    {bubbles: true, buttons: 1, clientX: x, clientY: grip.y + grip.height / 2}));
  const moveTo = (share) => mouse('mousemove', track.x + share * track.width);
  explorer.querySelector('img').onload = () =>
    requestAnimationFrame(() => setTimeout(() => painted.push(performance.now())));
  mouse('mousedown', grip.x + grip.width / 2);
  const delays = [];
  for (const share of [0.5, 0.9, 0.2, 0.7, 0.1, 0.6, 0.95, 0.3, 0.8, 0]) {
    const count = painted.length, start = performance.now();
    moveTo(share);
    while (painted.length == count && performance.now() < start + 1000) await wait(10);
    if (painted.length > count) delays.push(painted[count] - start);
    await wait(50);
  }
  const count = painted.length;
  for (let step = 1; step <= 60; step++) { await wait(16); moveTo(step / 60); }
  const end = performance.now();
  mouse('mouseup', track.right);
  await wait(1000);
  return {delays, frames: painted.length - count, behind: Math.max(0, painted.at(-1) - end)};
}"""


def row(name: str, explorer: Any) -> str:
    explorer.evaluate("node => node.scrollIntoView({block: 'center'})")
    explorer.page.wait_for_timeout(500)
    if not explorer.locator(".noUi-handle").count():
        return f"| {name} | no slider | | |"
    seen = explorer.evaluate(DRAG)
    return f"| {name} | {statistics.median(seen['delays']):.0f} | {seen['frames']} | {seen['behind']:.0f} |"


def main() -> None:
    names = [name for name in every_explorer() if name.startswith(tuple(sys.argv[1:]) or "")]
    sources = [f"from mlcourse.explore import {name.split('.')[0]}\n{name}()" for name in names]
    print(
        "| Explorer | Move to pixels, ms | Frames in a sweep | Last frame after release, ms |\n|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as folder:
        nbformat.write(notebook_of(list(map(nbformat.v4.new_code_cell, sources))), Path(folder, "all.ipynb"))
        with server(folder, "mlcourse", "lab", ".") as address, browser_page(address) as page:
            open_notebook(page, "all.ipynb")
            run_all(page)
            explorers = page.locator(".mlcourse-explorer")
            explorers.nth(len(names) - 1).wait_for(state="attached")
            for number, name in enumerate(names):
                print(row(name, explorers.nth(number)), flush=True)


if __name__ == "__main__":
    main()
