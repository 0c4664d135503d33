"""The page that `simulate` writes, in a browser."""

import os
import pty
import re
import subprocess

import pytest

from .browser import browser
from .programs import ROOT, run
from .server import binary

EXAMPLE = ROOT / "examples/simulate"
MARKUP = "<img src=x onerror=alert(1)></svg><script>document.title=1</script>"
VARY = "--vary=ClusterAutoscaler/default:spec.scaleDown.unneededTime=2m,10m,30m"

MEASURE = """
const shown = query => [...document.querySelectorAll(query)].filter(it => it.checkVisibility());
const box = it => it.getBoundingClientRect();
const lightness = color => color.match(/\\d+/g).slice(0, 3).reduce((sum, it) => sum + +it, 0) / 765;
const style = getComputedStyle(document.body);
const collide = (a, b) =>
  a.right > b.left && b.right > a.left && a.bottom > b.top && b.bottom > a.top;
const labels = chart => [...chart.querySelectorAll('text.x')].map(box);
return {
  width: document.documentElement.scrollWidth,
  paper: lightness(style.backgroundColor),
  ink: lightness(style.color),
  text: document.body.innerText,
  active: document.querySelectorAll('script, img, link, iframe, [href], [src]').length,
  answerBottom: box(document.querySelector('h1')).bottom,
  firstFigureRight: box(document.querySelector('td:not(.label)')).right,
  timeAxes: shown('svg.time').map(it => [box(it).left, box(it).right].join()),
  smallestLabel: Math.min(...shown('svg text').map(it => box(it).height)),
  cutLabels: shown('svg text').filter(it => box(it).left < 0 || box(it).right > innerWidth).length,
  collisions: shown('figure > svg').filter(
    chart => labels(chart).some((a, i, all) => all.slice(i + 1).some(b => collide(a, b)))).length,
  points: [shown('circle').length, shown('circle.best').length],
};
"""


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    with browser(tmp_path_factory.mktemp("chromium")) as running:
        yield running


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Arguments for 30 pools over 149 days, with markup for the name of a Pod that never starts."""
    folder = tmp_path_factory.mktemp("large")
    autoscaler, pool, limits, *_ = (EXAMPLE / "cluster.yaml").read_text().split("---\n")
    names = [f"production-x7k2p-worker-us-east-1a-team-{index}" for index in range(30)]
    labels = "    spec:\n      metadata: {labels: {pool: workers}}\n"
    pool = pool.replace("    spec:\n", labels)
    pools = [text.replace("workers", name) for name in names for text in (pool, limits)]
    (folder / "cluster.yaml").write_text("---\n".join([autoscaler, *pools]))
    rows = [f"job,{day}d,9h,4,1Gi,{1 + day % 7},pool={names[day % 30]}" for day in range(149)]
    rows = ["name,start,duration,cpu,memory,count,nodeSelector", f"{MARKUP},0,1,99,0,1,", *rows]
    (folder / "trace.csv").write_text("\n".join(rows))
    return [folder, "--trace", folder / "trace.csv"]


def look(chromium, tmp_path, arguments, width, scheme):
    page = tmp_path / "report.html"
    page.write_text(run(binary(), "simulate", *arguments, "-o", "html").stdout)
    assert page.stat().st_size < 2_000_000
    chromium.open(page, width, scheme)
    seen = chromium.evaluate(MEASURE)
    assert seen["width"] <= width
    assert seen["answerBottom"] < 400
    assert (seen["paper"] < 0.2) == (scheme == "dark")
    assert abs(seen["paper"] - seen["ink"]) > 0.7
    assert len(set(seen["timeAxes"])) == 1
    assert seen["smallestLabel"] >= 11
    assert (seen["active"], seen["cutLabels"], seen["collisions"]) == (0, 0, 0)
    return seen


@pytest.mark.parametrize(("width", "scheme"), [(360, "dark"), (1280, "light")])
def test_a_large_report_reads_on_any_screen(chromium, tmp_path, large, width, scheme):
    seen = look(chromium, tmp_path, large, width, scheme)
    assert len(seen["timeAxes"]) == 30 + 3
    assert seen["firstFigureRight"] < width
    assert MARKUP in seen["text"]


def test_a_comparison_marks_the_runs_that_no_other_beats(chromium, tmp_path):
    slower = (
        "--vary=MachineSet/gpu:metadata.annotations['autoscaling-apiserver/provision-time']=3m,14m"
    )
    arguments = [EXAMPLE, "--trace", EXAMPLE / "jobs.csv", "--for", "1d", VARY, slower]
    seen = look(chromium, tmp_path, arguments, 360, "light")
    assert seen["points"] == [6, 3]


def test_a_long_run_shows_a_terminal_its_progress(tmp_path):
    rows = (f"{minute}m,30m,3,1Gi,50" for minute in range(0, 400_000, 10))
    (tmp_path / "trace.csv").write_text("\n".join(["start,duration,cpu,memory,count", *rows]))
    screen, terminal = pty.openpty()
    command = [binary(), "simulate", EXAMPLE, "--trace", tmp_path / "trace.csv"]
    command += ["--vary=MachineAutoscaler/workers:spec.maxReplicas=100,101,102,103"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=terminal) as process:
        os.close(terminal)
        shown = os.read(screen, 100)
        while b"%" not in shown:
            shown += os.read(screen, 100)
        process.kill()
    os.close(screen)
    assert re.match(rb"\rsimulating: \d+%", shown)
