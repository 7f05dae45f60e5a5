"""The Python interface for single cases. It runs in the calling process."""

from collections.abc import Iterable, Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from lngspark.errors import InputError
from lngspark.execution.engine import one_thread
from lngspark.execution.local import LocalEngine
from lngspark.methods import verifier_type
from lngspark.methods.verifier import Verifier
from lngspark.report.result import Result
from lngspark.settings import Settings, make_settings
from lngspark.storage.model import load_model
from lngspark.text.normal import normalise
from lngspark.text.problems import Problem, Text

__all__ = ["Result", "distance", "load_model", "verify"]

Document = str | PathLike[str]
"""A text, or the path of a file: a `str` is always the text itself."""
Texts = Document | Iterable[Document]
Background = Mapping[str, Texts] | Iterable[str] | str | PathLike[str]
Model = Verifier | str | PathLike[str]


def distance(
    questioned: str,
    known: Texts,
    measure: str = "cng",
    n: int = 3,
    size: int = 1000,
    language: Texts | None = None,
    unit: str = "chars",
) -> float:
    """One local n-gram distance, from a questioned text to a known text or an author's texts.

    `language` is the texts that make the language profile of `d2` and `rlp`. Without it, the
    questioned and known texts do.
    """
    from lngspark.methods.lng.ensemble import Comparer, Ensemble

    ensemble = Ensemble.of(make_settings(measures=[measure], n=[n], size=[size], unit=unit))
    ours, theirs = _texts([questioned], "questioned"), _texts(known, "known")
    usual = ours + theirs if language is None else _texts(language, "language")
    comparer = Comparer(ensemble, ensemble.total(usual))
    author = comparer.as_known(comparer.profile([ensemble.total(theirs)]))
    return float(comparer.distances(comparer.profile([ensemble.count(ours)]), author).item())


def verify(
    known: Texts,
    questioned: Document,
    background: Background | None = None,
    model: Model | None = None,
    **settings: Any,
) -> Result:
    """Did the author of the `known` texts write `questioned`? Each is a text, or a `Path`.

    `background` is other people's texts: a mapping from author to texts, a list of texts, or the
    path of a folder or table. `model` is what `lngspark train` wrote, or `load_model` returned.
    Other keywords are settings, such as `method="lng"`.
    """
    problem = Problem("case", _texts(known, "known"), _texts([questioned], "questioned")[0])
    chosen = make_settings(**settings)
    verifier = make_verifier(model, background, chosen)
    with one_thread():  # As in a batch, to the last bit.
        verdict = verifier.verify(problem)
    return Result(**vars(verdict), problem=problem, model=verifier, settings=chosen)


def make_verifier(
    model: Model | None, background: Background | None, settings: Settings
) -> Verifier:
    if model is None:
        texts = [] if background is None else _background_texts(background, settings)
        return verifier_type(settings.method).untrained(texts, settings, LocalEngine())
    if background is not None:
        raise InputError("A model has its own background. Give one or the other.")
    verifier = model if isinstance(model, Verifier) else load_model(model)
    return verifier.adopt(settings)


def _texts(given: Texts, name: str) -> list[str]:
    texts = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    for text in texts:
        if not isinstance(text, str | PathLike):
            raise InputError(f"`{name}` must be text, not {type(text).__name__}.")
    if not texts:
        raise InputError(f"`{name}` needs at least one text.")
    return [normalise(text) if isinstance(text, str) else _read(Path(text)) for text in texts]


def _read(path: Path) -> str:
    from lngspark.reading.files import read_file
    from lngspark.reading.records import cleaned
    from lngspark.reading.sources import list_tree

    tree = list_tree(path)
    records = [cleaned(r) for r in read_file(tree.files[0], Settings())] if tree.is_file else []
    if len(records) != 1 or records[0].text is None:
        reason = records[0].reason if len(records) == 1 else "it must be one file with one text"
        raise InputError(f"Can't use {path}: {reason}.")
    return records[0].text


def _background_texts(background: Background, settings: Settings) -> list[Text]:
    from lngspark.pipelines.stages.sampling import sample_texts
    from lngspark.reading.documents import read_documents, settle_ids
    from lngspark.reading.files import KINDS
    from lngspark.reading.records import Record, document_tables
    from lngspark.reading.sources import list_tree
    from lngspark.reading.statistics import InputStatistics

    engine = LocalEngine()
    if isinstance(background, str | PathLike):
        tree = list_tree(Path(fspath(background)))
        documents = read_documents(tree, "either", settings, engine)
    else:
        groups: Any = background if isinstance(background, Mapping) else {None: background}
        rows = [(a, text) for a, texts in groups.items() for text in _texts(texts, "background")]
        records = [
            Record(str(number), text, None if author is None else str(author), numbered=True)
            for number, (author, text) in enumerate(rows, 1)
        ]
        tables = engine.spread(list(document_tables(records, settings.language)))
        documents = settle_ids(tables, "either", 1)
    ledger = documents.map(InputStatistics.of_documents).reduce(InputStatistics.total, "Reading")
    ledger.require_something("the background", KINDS)
    ledger.warn("the background")
    return sample_texts(documents, engine)
