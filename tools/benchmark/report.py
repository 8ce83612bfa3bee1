"""Results as Markdown tables and as a chart."""

from __future__ import annotations

import math
import platform
import re
import statistics
from html import escape
from pathlib import Path

from measure import Result, Timing
from rows import ZOO_ROWS

TITLES = {"ingot": "Ingot", "onnxruntime": "onnxruntime", "openvino": "OpenVINO"}


def processor_name() -> str:
    """With its family and model, as a virtual machine's name can be vague."""
    text = Path("/proc/cpuinfo").read_text()
    fields = dict(re.findall(r"^(.+?)\s*: (.*)$", text, re.MULTILINE))
    if "model name" not in fields:
        return platform.machine()
    return "{model name} (family {cpu family}, model {model})".format_map(fields)


def thread_count(threads: int) -> str:
    return "1 thread" if threads == 1 else f"{threads} threads"


def duration(seconds: float) -> str:
    value, unit = (seconds * 1e3, "ms") if seconds >= 1e-3 else (seconds * 1e6, "µs")
    return f"{value:.{max(0, 2 - math.floor(math.log10(value)))}f} {unit}"


def timing_cell(timing: Timing | None) -> str:
    return f"{duration(timing.median)} ±{timing.spread:.0%}" if timing else "n/a"


def line(*cells: str) -> str:
    return "| " + " | ".join(cells) + " |"


def heading() -> str:
    titles = ("model", "shape", *TITLES.values(), "speed-up", "target", "of peak")
    return line(*titles) + "\n" + line("---", "---", *["--:"] * 6)


def result_line(result: Result, peak_flops: float) -> str:
    share = result.flops / result.timings["ingot"].median / peak_flops
    return line(
        result.model,
        result.shape,
        *(timing_cell(result.timings.get(engine)) for engine in TITLES),
        f"**{result.speed_up:.2f}**",
        f"{result.target:.2f}",
        f"{share:.0%}",
    )


def summary(results: list[Result], threads: int, peak_flops: float) -> str:
    versions = {t.version: None for r in results for t in r.timings.values()}
    text = (
        f"{processor_name()}, {thread_count(threads)}, "
        f"peak {peak_flops / 1e9:.0f} GFLOP/s. {', '.join(versions)}."
    )
    large = [result for result in results if result.in_mean]
    # A model of the zoo counts once in its mean.
    zoo = [result for result in large if ZOO_ROWS.get(result.model) == result.shape]
    tuned = [result for result in large if result.model not in ZOO_ROWS]
    means = [
        f"**{statistics.geometric_mean(r.speed_up for r in group):.2f}** "
        f"over {title.format(len(group))}"
        for title, group in (
            ("all {} large rows", large),
            ("the {} rows of well-known models", tuned),
            ("the zoo's {} models", zoo),
        )
        if group
    ]
    if means:
        text += f"\nGeometric means: {', '.join(means)}."
    return text


def start_table(figures: dict[str, tuple[float, int]]) -> str:
    ours = figures["Ingot"][0]
    lines = [
        line("engine", "first result", "against Ingot", "peak memory"),
        line("---", *["--:"] * 3),
    ]
    for label, (seconds, memory) in figures.items():
        cells = (duration(seconds), f"{seconds / ours:.1f}", f"{memory / 1e6:.0f} MB")
        lines.append(line(label, *cells))
    return "\n".join(lines)


def update_page(page: Path, name: str, table: str) -> None:
    """Replaces the section between the comments of that name, or appends one."""
    begin, end = f"<!-- benchmark: {name} -->", "<!-- end -->"
    section = f"{begin}\n{table}\n{end}"
    text = page.read_text() if page.exists() else ""
    old = re.search(f"{begin}.*?{end}", text, re.DOTALL)
    page.write_text(text.replace(old[0], section) if old else f"{text}\n{section}\n")


def chart(results: list[Result], threads: int) -> str:
    """An SVG of each row's speed-up. Bars are cut off at a speed-up of 2.5."""
    left, unit, top, step, longest = 210, 170, 56, 24, 2.5
    width, bottom = left + longest * unit + 65, top + step * len(results)

    def text(x: float, y: float, words: str, attributes: str = "") -> str:
        return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(words)}</text>'

    title = "Speed-up over the faster of onnxruntime and OpenVINO"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" '
        f'height="{bottom + 28}" font-family="sans-serif" font-size="13" fill="#222">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(12, 22, title, 'font-weight="bold" font-size="15"'),
        text(12, 41, f"float32, {thread_count(threads)}, {processor_name()}"),
    ]
    for i, result in enumerate(results):
        y, length = top + i * step, min(result.speed_up, longest) * unit
        colour = "#c8791a" if result.speed_up >= 1 else "#999"
        label = f"{result.model} {result.shape}"
        parts += [
            text(left - 8, y + 14, label, 'text-anchor="end"'),
            f'<rect x="{left}" y="{y}" width="{length:.0f}" height="{step - 6}" '
            f'fill="{colour}"/>',
            text(left + length + 6, y + 14, f"{result.speed_up:.2f}x"),
        ]
        if result.speed_up > longest:
            cut = f"M{left + length - 24:.0f} {y - 1}l-6 {step - 4}"
            parts.append(f'<path d="{cut}" stroke="#fff" stroke-width="4"/>')
    parts += [
        f'<path d="M{left + unit} {top - 4}V{bottom}" stroke="#222"/>',
        text(left + unit, bottom + 16, "the faster peer", 'text-anchor="middle"'),
        "</svg>\n",
    ]
    return "\n".join(parts)
