"""The HTML report: one file, with no script and nothing to fetch."""

import base64
import io
from collections.abc import Mapping, Sequence
from html import escape

from rtslu.evaluate.metrics import Figures
from rtslu.evaluate.tables import Table, tables

Lines = Mapping[str, Sequence[tuple[float, float]]]
_STYLE = """
body { font: 15px/1.4 system-ui, sans-serif; max-width: 70em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; margin: 1.5em 0 } img { max-width: 100% }
th, td { border-bottom: 1px solid #ccc; padding: .25em .8em; text-align: left; overflow-wrap: anywhere }
"""


def html_report(title: str, figures: Figures) -> str:
    overall, *details = map(_table, tables(figures))
    curve = figures["learning_curve"]
    learning = {
        name: [(point["utterances"], point[key]) for point in curve if point[key] is not None]
        for name, key in (
            ("concept F1", "concept_f1"),
            ("best module's F1", "best_module_f1"),
            ("exact", "exact"),
        )
    }
    reliability = [(one["confidence"], one["right"]) for one in figures["calibration"]]
    plots = [
        _plot("Learning curve, on a held-out third", "training utterances", learning),
        _plot("Δ(k): change of the selector's weights", "training utterances", figures["delta"]),
        _plot("Calibration", "confidence", {"share right": reliability, "ideal": [(0, 0), (1, 1)]}),
    ]
    head = f'<meta charset="utf-8"><title>{escape(title)}</title><style>{_STYLE}</style>'
    body = "\n".join([f"<h1>{escape(title)}</h1>", overall, *plots, *details])
    return f'<!doctype html>\n<html lang="en"><head>{head}</head>\n<body>{body}</body></html>\n'


def _table(table: Table) -> str:
    def row(cells: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    return "\n".join(
        ["<table>", row(table.head, "th"), *(row(cells, "td") for cells in table.rows), "</table>"]
    )


def _plot(title: str, across: str, lines: Lines) -> str:
    from matplotlib.figure import Figure

    if not any(lines.values()):
        return f"<p>{escape(title)}: the corpus has too few sessions for this plot.</p>"
    figure = Figure(figsize=(5, 3.4), layout="constrained")
    axes = figure.subplots()
    for name, points in lines.items():
        axes.plot([x for x, _ in points], [y for _, y in points], marker="o", markersize=3, label=name)
    axes.set(title=title, xlabel=across)
    axes.legend()
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    encoded = base64.b64encode(image.getvalue()).decode()
    return f'<img alt="{escape(title)}" src="data:image/svg+xml;base64,{encoded}">'
