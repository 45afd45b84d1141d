"""Arguments and options that several commands share."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter, Token, validators

from rtslu.pipeline.options import EngineChoice


def _json_object(_type: object, tokens: Sequence[Token]) -> dict[str, Any]:
    try:
        value = json.loads(tokens[0].value)
    except ValueError, RecursionError:
        value = None
    if not isinstance(value, dict):
        raise ValueError("""Give a JSON object, such as '{"ask": "size"}'.""")
    return value


def probability(_type: object, value: float | None) -> None:
    if value is not None and not 0 <= value <= 1:
        raise ValueError("Give a probability, from 0 to 1.")


DomainArgument = Annotated[
    str, Parameter(help="A grammar file, a trained folder, or the name of a shipped example.")
]
CorpusArgument = Annotated[
    Path, Parameter(help="A JSON Lines file of turns, optionally gzipped, or a recording's folder.")
]
EngineOption = Annotated[
    EngineChoice,
    Parameter(help="The engines to run. light is PocketSphinx alone: no download, little memory."),
]
MinConfidenceOption = Annotated[
    float | None,
    Parameter(
        validator=probability,
        metavar="P",
        help="Reject a turn below this confidence. By default the intent's own setting, or 0.5.",
    ),
]
ExplainOption = Annotated[
    bool, Parameter(show_default=False, help="Show every candidate, and why the winner won.")
]
ModelDirOption = Annotated[
    Path | None, Parameter(metavar="DIR", help="The neural model's folder. By default it is in the cache.")
]
PortOption = Annotated[
    int, Parameter(metavar="N", validator=validators.Number(gte=1, lte=65535), help="The port to serve on.")
]
HostOption = Annotated[str, Parameter(metavar="ADDRESS", help="The address to serve on.")]
WhisperOption = Annotated[
    str, Parameter(metavar="NAME", help="tiny, base, small, medium, or a model's folder.")
]
ClusterOption = Annotated[
    str | None,
    Parameter(
        metavar="ADDRESS", help="A Dask scheduler that decodes the audio. By default, this machine does."
    ),
]
LmOption = Annotated[
    Path | None,
    Parameter(metavar="FILE", help="An ARPA or kenlm binary model that rescores the open vocabulary."),
]
ContextOption = Annotated[
    dict[str, Any] | None,
    Parameter(
        converter=_json_object,
        n_tokens=1,
        accepts_keys=False,
        json_dict=False,
        metavar="JSON",
        help="""The dialogue context, such as '{"ask": "size"}'.""",
    ),
]
