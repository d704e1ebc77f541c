"""Results as Markdown and as a chart."""

import os
import re
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from bench.race import Answer, Result, number

START, END = "<!-- results -->\n", "<!-- /results -->\n"


def section(answer: Answer) -> str:
    rows = ranking(answer.results[0]) if len(answer.results) == 1 else pairs(answer.results)
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return f"### {answer.question}\n\n{answer.sentence}\n\n{table}\n"


def ranking(result: Result) -> list[list[str]]:
    rows = [[result.title, "Time", "Lowest to highest", "Time ratio", "Note"], ["---", "--:", "--:", "--:", "---"]]
    for name, samples in result.samples.items():
        spread = f"{time(min(samples), result.unit)} to {time(max(samples), result.unit)}"
        rows.append([label(name), median(result, name), spread, ratio(result, name), result.notes.get(name, "")])
    return rows if result.notes else [row[:-1] for row in rows]


def pairs(results: list[Result]) -> list[list[str]]:
    rows = [["Work", "Baseline", "Time", "Contender", "Time", "Time ratio"], ["---", "---", "--:", "---", "--:", "--:"]]
    for result in results:
        first, *others = result.samples
        baseline = [result.title, label(first), median(result, first)]
        for other in others:
            rows.append([*baseline, label(other), median(result, other), ratio(result, other)])
            baseline = ["", "", ""]
    return rows


def label(name: str) -> str:
    return f"`{name}`" if re.search("[(:_]", name) else name


def median(result: Result, name: str) -> str:
    return time(result.median(name), result.unit)


def time(amount: float, unit: str) -> str:
    return f"{number(amount * 1000)} µs" if unit == "ms" and amount < 1 else f"{number(amount)} {unit}"


def ratio(result: Result, name: str) -> str:
    return f"{result.ratio(name):.2g}" if result.ratio(name) < 0.1 else number(result.ratio(name))


def machine() -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{os.cpu_count()} cores of {processor[1] if processor else os.uname().machine}, {memory:.0f} GiB of memory"


def write_page(page: Path, text: str) -> None:
    before, rest = page.read_text().split(START)
    page.write_text(f"{before}{START}{text}{END}{rest.split(END)[1]}")


def write_chart(path: Path, results: list[Result]) -> None:
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "timeflake"})
    # Reading the clock makes no id, which a bar cannot say.
    charted = [[name for name in result.samples if name != "clock_timestamp()"] for result in results]
    bars = [len(names) for names in charted]
    figure = Figure(figsize=(8, 0.3 * sum(bars) + 0.6 * len(bars)), layout="constrained")
    for axes, result, names in zip(figure.subplots(len(results), height_ratios=bars), results, charted, strict=True):
        names.sort(key=result.median, reverse=True)
        medians = [result.median(name) for name in names]
        drawn = axes.barh(names, medians, color=["#1f6feb" if "timeflake" in name else "#9aa4af" for name in names])
        axes.bar_label(drawn, [median(result, name) for name in names], padding=4)
        axes.set_title(f"{result.title} (shorter is faster)", loc="left", fontweight="bold", fontsize=11)
        axes.set(xticks=[], xlim=(0, max(medians) * 1.18), frame_on=False)
        axes.tick_params(length=0)
    figure.savefig(path, metadata={"Date": None})
