"""pinch alone, at a usual size and at ten times that: time must grow no faster than the job."""

from __future__ import annotations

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


def append(count: int) -> Workload:
    lines = [f"10.0.{number // 250}.{number % 250} host{number}.example.org" for number in range(count)]
    state = f"{OUT}/hosts:\n  file.append:\n    - text:\n" + "".join(f"      - {line}\n" for line in lines)
    return Workload({"hosts": (0o644, "".join(f"{line}\n" for line in lines))}, {"main.sls": state})


SIZES: dict[str, tuple[Callable[[int], Workload], int]] = {
    "pillar keys, each read by `pillar.get`": (pillar_keys, 2000),
    "turns of a Jinja loop": (jinja_loop, 10000),
    "requisites with globs": (glob_requisites, 500),
    "files in one `file.recurse`": (recurse, 500),
    "lines in one `file.append`": (append, 2000),
}


def figures(folder: Path, effort: Effort) -> Iterator[Figure]:
    for what, (make, usual) in SIZES.items():
        runners = {
            str(size): Runner(PINCH, folder / f"{make.__name__}-{size}", make(size)) for size in (usual, usual * 10)
        }
        for runner in runners.values():
            runner.first_run()
        small, large = effort.interleave({size: runner.run for size, runner in runners.items()}).values()
        before = Figure(f"{usual:,} {what}", "s", {PINCH: small})
        yield before
        yield Figure(f"{usual * 10:,} {what}", "s", {PINCH: large}).grows_from(before, MOST_GROWTH)
