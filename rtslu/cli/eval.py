"""`rtslu eval`."""

import json
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from rtslu.cli.options import (
    ClusterOption,
    CorpusArgument,
    DomainArgument,
    EngineOption,
    MinConfidenceOption,
    ModelDirOption,
)
from rtslu.cli.output import print_line
from rtslu.cli.progress import track
from rtslu.cli.terminal import printable, tell
from rtslu.corpus import read_corpus
from rtslu.evaluate.decoding import Decoder
from rtslu.evaluate.labels import label_problems, labelled_of
from rtslu.evaluate.metrics import Figures, report
from rtslu.evaluate.outcomes import outcome_of
from rtslu.evaluate.page import html_report
from rtslu.evaluate.tables import tables
from rtslu.evaluate.turns import Source, reheard, turns_of
from rtslu.pipeline.options import Options
from rtslu.select.interpreter import load_interpreter
from rtslu.storage import write_output
from rtslu.train.curve import curves
from rtslu.train.workshop import Workshop


def eval(
    domain: DomainArgument,
    corpus: CorpusArgument,
    /,
    *,
    html: Annotated[
        Path | None, Parameter(metavar="FILE", help="Also write a report, with this corpus's learning curve.")
    ] = None,
    source: Annotated[
        Source, Parameter(help="best is a line's audio, else its nbest, else its text.")
    ] = "best",
    min_confidence: MinConfidenceOption = None,
    engine: EngineOption = "both",
    model_dir: ModelDirOption = None,
    cluster: ClusterOption = None,
) -> None:
    """Score a domain against a corpus's labels.

    The output is tables on a terminal, and otherwise one line of JSON.
    """
    interpreter, utterances = load_interpreter(domain), labelled_of(corpus, list(read_corpus(corpus)))
    problems = label_problems(interpreter.reader, utterances)
    with closing(Decoder(Options(engine=engine, model_dir=model_dir), cluster)) as decoder:
        turns = turns_of(interpreter.setup, utterances, decoder, source, track)
        turns = reheard(interpreter, turns, decoder, track)
    outcomes = [
        outcome_of(interpreter, turn, min_confidence) for turn in track(turns, "Understanding", len(turns))
    ]
    figures = report(outcomes) | {"label_problems": problems}
    if html:
        figures |= curves(Workshop(interpreter.reader, turns, interpreter.learned.encoder, track))
    if sys.stdout.isatty():
        _print_tables(figures)
    else:
        print_line(json.dumps(figures))
    if html:
        write_output(html, html_report(printable(f"{domain} on {corpus.name}"), figures))
        tell(f"Wrote {html}.")


def _print_tables(figures: Figures) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    console = Console(markup=False, emoji=False, highlight=False)
    for head, rows in tables(figures):
        # On a narrow screen nothing is cut off, and a row's name stays on one line.
        columns = [
            Column(title, overflow="fold", no_wrap=at == 0 and len(head) > 1) for at, title in enumerate(head)
        ]
        table = Table(*columns, box=box.SIMPLE_HEAD)
        for row in rows:
            table.add_row(*map(printable, row))
        console.print(table)
