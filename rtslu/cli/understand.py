"""`rtslu understand`: audio files to results."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from rtslu.cli.options import (
    ContextOption,
    DomainArgument,
    EngineOption,
    ExplainOption,
    LmOption,
    MinConfidenceOption,
    ModelDirOption,
    WhisperOption,
)
from rtslu.cli.output import print_result
from rtslu.errors import RtsluError
from rtslu.pipeline.options import Options


def understand(
    domain: DomainArgument,
    /,
    *files: Annotated[Path, Parameter(help="Audio files, in any format that libsndfile reads.")],
    engine: EngineOption = "both",
    context: ContextOption = None,
    min_confidence: MinConfidenceOption = None,
    explain: ExplainOption = False,
    budget_ms: Annotated[
        int | None,
        Parameter(metavar="N", help="The longest wait for the engines, per file. By default, none."),
    ] = None,
    model_dir: ModelDirOption = None,
    lm: LmOption = None,
    whisper_model: WhisperOption = "small",
) -> int:
    """Understand audio files, one turn each.

    Each file gives one result, in order. A file that cannot be read gives an error result, and exit code 2.
    """
    from rtslu.pipeline.batch import understand_files

    if not files:
        raise RtsluError("no audio file was given. Name one or more after the domain.")
    options = Options(
        engine=engine,
        model_dir=model_dir,
        lm=lm,
        whisper_model=whisper_model,
        budget_ms=budget_ms,
        min_confidence=min_confidence,
        explain=explain,
    )
    code = 0
    with closing(understand_files(domain, files, options, context)) as results:
        for result in results:
            print_result(result)
            if result.status == "error":
                code = 2
    return code
