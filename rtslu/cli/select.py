"""`rtslu select`."""

from contextlib import closing
from typing import Annotated

from cyclopts import Parameter, validators

from rtslu.cli.options import ClusterOption, CorpusArgument, DomainArgument, EngineOption, ModelDirOption
from rtslu.cli.output import print_line
from rtslu.cli.progress import track
from rtslu.evaluate.decoding import Decoder
from rtslu.pipeline.options import Options
from rtslu.select.interpreter import load_interpreter
from rtslu.train.selection import DEFAULT_METHOD, Method, select_lines


def select(
    domain: DomainArgument,
    corpus: CorpusArgument,
    /,
    *,
    count: Annotated[int, Parameter(metavar="N", validator=validators.Number(gte=1), help="Turns to pick.")],
    method: Annotated[Method, Parameter(help="What they are picked by.")] = DEFAULT_METHOD,
    seed: Annotated[
        int, Parameter(metavar="N", validator=validators.Number(gte=0), help="For random picks and ties.")
    ] = 0,
    engine: EngineOption = "both",
    model_dir: ModelDirOption = None,
    cluster: ClusterOption = None,
) -> None:
    """Print the corpus lines most worth transcribing.

    Noise, and lines that have a transcript or a label, are left out.
    """
    with closing(Decoder(Options(engine=engine, model_dir=model_dir), cluster)) as decoder:
        for line in select_lines(load_interpreter(domain), corpus, count, decoder, method, seed, track):
            print_line(line)
