"""`rtslu train`."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from rtslu.cli.options import ClusterOption, CorpusArgument, EngineOption, ModelDirOption, probability
from rtslu.cli.output import print_line
from rtslu.cli.progress import track
from rtslu.cli.terminal import tell
from rtslu.frames import Value
from rtslu.pipeline.options import Options
from rtslu.train.allocation import DEFAULT_ALLOCATION, Allocation
from rtslu.train.run import EncoderUse, Plan, train_folder

_FIGURES = {
    "exact": "exact frames",
    "false_accepts": "false accepts",
    "decoys": "decoys accepted",
    "wer": "WER",
    "perplexity": "perplexity",
}


def train(
    corpus: CorpusArgument,
    /,
    *,
    out: Annotated[Path, Parameter(metavar="DIR", help="The folder to write. It then serves as a domain.")],
    domain: Annotated[
        str | None, Parameter(help="Without it, intents and slots come from the corpus.")
    ] = None,
    allocation: Annotated[
        Allocation, Parameter(help="How the modules and the selector share the data.")
    ] = DEFAULT_ALLOCATION,
    encoder: Annotated[
        EncoderUse,
        Parameter(help="Word vectors for the CRF, a 23 MB download. auto: if slots are open-ended."),
    ] = "auto",
    engine: EngineOption = "both",
    model_dir: ModelDirOption = None,
    language: Annotated[str | None, Parameter(metavar="CODE", help="Of a corpus without a domain.")] = None,
    noise: Annotated[
        float | None,
        Parameter(
            validator=probability,
            metavar="P",
            help="Recognizers' output's share of the weight. By default held-out turns pick it.",
        ),
    ] = None,
    cluster: ClusterOption = None,
) -> None:
    """Train whatever this kind and amount of data supports."""
    options = Options(engine=engine, model_dir=model_dir)
    plan = Plan(
        allocation=allocation,
        encoder=encoder,
        language=language,
        noise=noise,
        options=options,
        cluster=cluster,
    )
    report = train_folder(corpus, domain, out, plan, track)
    tell("\n".join(_in_words(report, out)))
    if not sys.stdout.isatty():
        print_line(json.dumps(report))


def _in_words(report: dict[str, Value], out: Path) -> Iterator[str]:
    samples = " and sentences sampled from the grammar" * report["has_grammar"]
    models = "the CRF, the two-level model and the classifier"
    yield f"Trained {models} on {report['module_turns']:,} turns{samples}."
    if report["chatter"]:
        yield f"{report['chatter']} of them are built-in small talk, as no line is labelled out of domain."
    if report["noise"]:
        yield f"What recognizers heard has {report['noise']:.0%} of the weight, and the transcripts the rest."
    if report["encoder"]:
        yield "The CRF uses word vectors, for slot values that it has not seen."
    yield f"Trained the selector on {report['selector_turns']:,} turns. {report['why']}"
    if report["has_grammar"]:
        yield f"The weighted FST did best with the {report['scheme']} scheme of costs."
    yield f"Estimated the class trigram from {report['transcripts']:,} transcripts{samples}."
    if report["has_audio"] and not report["is_adaptable"]:
        yield "Adapted no acoustic model: checking one takes transcripts of two speakers or sessions."
    for trial in report["held_out"]:
        changes = (
            f"{_FIGURES[name]} {_shown(name, value)} -> {_shown(name, trial['after'][name])}"
            for name, value in trial["before"].items()
        )
        verdict = "Kept" if trial["kept"] else "Left out"
        yield f"{verdict} the {trial['part']}. On {trial['turns']:,} held-out cases: {', '.join(changes)}."
    yield f"Wrote {out}. Use it wherever a domain is asked for."


def _shown(name: str, value: float) -> str:
    return f"{value:.1f}" if name == "perplexity" else f"{value:.1%}"
