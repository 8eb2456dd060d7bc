"""pinch alone, at a usual size and at ten times that: time must grow no faster than the job."""

from __future__ import annotations

import functools
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.figure import PINCH, Effort, Figure
from bench.runner import Runner
from bench.workloads import OUT, Workload

# Ten times the work, with room for a larger working set and for noise.
MOST_GROWTH = 15


def pillar_keys(count: int) -> Workload:
    state = f"""
{{% set uids = [] %}}
{{% for name in pillar.users %}}{{% do uids.append(salt['pillar.get']('users:' ~ name ~ ':uid')) %}}{{% endfor %}}
{OUT}/sum: {{file.managed: [contents: '{{{{ uids | sum }}}}']}}
"""
    pillar = "users:\n" + "".join(f"  user{uid}: {{uid: {uid}, shell: /bin/sh}}\n" for uid in range(count))
    return Workload({"sum": (0o644, f"{sum(range(count))}\n")}, {"main.sls": state}, pillar)


def jinja_loop(count: int) -> Workload:
    template = (
        "{% set all = namespace(text='', seen={}) %}"
        f"{{% for number in range({count}) %}}"
        "{% set all.text = all.text ~ 'host' ~ number ~ '\\n' %}{% do all.seen.update({number: loop.index}) %}"
        "{% endfor %}{{ all.text }}{{ all.seen | length }}\n"
    )
    state = f"{OUT}/hosts: {{file.managed: [source: 'salt://hosts', template: jinja]}}\n"
    text = "".join(f"host{number}\n" for number in range(count)) + f"{count}\n"
    return Workload({"hosts": (0o644, text)}, {"main.sls": state, "hosts": template})


def glob_requisites(count: int) -> Workload:
    states = "".join(
        f"app{number}-config: test.nop\napp{number}-data: test.nop\n"
        f"service{number}: {{test.nop: [require: [test: app{number}-*]]}}\n"
        for number in range(count)
    )
    return Workload({}, {"main.sls": states})


def recurse(count: int) -> Workload:
    texts = {f"{number // 20}/{number}.conf": f"setting {number}\n" for number in range(count)}
    states = {f"tree/{name}": text for name, text in texts.items()}
    states["main.sls"] = f"{OUT}: {{file.recurse: [source: 'salt://tree', clean: true]}}\n"
    return Workload({name: (0o644, text) for name, text in texts.items()}, states)


def many_recurses(count: int) -> Workload:
    texts = {f"{number // 5}/{number}.conf": f"setting {number}\n" for number in range(count * 5)}
    states = {f"tree/{name}": text for name, text in texts.items()}
    states["main.sls"] = "".join(
        f"{OUT}/{number}: {{file.recurse: [source: 'salt://tree/{number}']}}\n" for number in range(count)
    )
    return Workload({name: (0o644, text) for name, text in texts.items()}, states)


def append(count: int) -> Workload:
    lines = [f"10.0.{number // 250}.{number % 250} host{number}.example.org" for number in range(count)]
    state = f"{OUT}/hosts:\n  file.append:\n    - text:\n" + "".join(f"      - {line}\n" for line in lines)
    return Workload({"hosts": (0o644, "".join(f"{line}\n" for line in lines))}, {"main.sls": state})


# Each with its usual size, and the kind of run that is timed.
ROWS: list[tuple[str, Callable[[int], Workload], int, Callable[[Runner], float]]] = [
    ("pillar keys, each read by `pillar.get`", pillar_keys, 2000, Runner.run),
    ("turns of a Jinja loop", jinja_loop, 10000, Runner.run),
    ("requisites with globs", glob_requisites, 500, Runner.run),
    ("files in one `file.recurse`, first run", recurse, 500, Runner.first_run),
    ("files in one `file.recurse`, nothing to do", recurse, 500, Runner.run),
    ("`file.recurse` states, nothing to do", many_recurses, 100, Runner.run),
    ("lines in one `file.append`, first run", append, 2000, Runner.first_run),
    ("lines in one `file.append`, nothing to do", append, 2000, Runner.run),
]


def figures(folder: Path, effort: Effort) -> Iterator[Figure]:
    """The time of a run of size 1 is taken off both sizes, and fsync is off: either would hide growth."""
    for number, (what, make, usual, run) in enumerate(ROWS):
        runs = {}
        for size in (1, usual, usual * 10):
            runner = Runner(PINCH, folder / f"{number}-{size}", make(size), pinch={"fsync": False})
            runner.first_run()
            runs[str(size)] = functools.partial(run, runner)
        least, small, large = effort.interleave(runs).values()
        yield Figure(f"{usual:,} {what}", "s", {PINCH: small})
        figure = Figure(f"{usual * 10:,} {what}", "s", {PINCH: large})
        yield figure.grows_from(small, MOST_GROWTH, statistics.median(least))
