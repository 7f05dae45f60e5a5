"""The Python interface for single cases. It runs in the calling process."""

from collections.abc import Iterable, Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from lngspark.errors import InputError
from lngspark.execution.engine import one_thread
from lngspark.execution.local import LocalEngine
from lngspark.methods.verifier import Verifier
from lngspark.pipelines import prepare
from lngspark.pipelines.job import Input, Job, LibraryJob
from lngspark.pipelines.prepare import Model
from lngspark.pipelines.verify import choose_verifier, known_texts, questioned_text
from lngspark.reading.files import read_file
from lngspark.reading.records import Record
from lngspark.reading.sources import list_tree
from lngspark.report.result import Result
from lngspark.settings import Settings, make_settings
from lngspark.storage.model import load_model
from lngspark.text.normal import normalise
from lngspark.text.problems import Problem
lazy from lngspark.methods.lng.ensemble import Comparer, Ensemble

__all__ = ["Result", "distance", "load_model", "verify"]

Document = str | PathLike[str]
"""A text, or the path of a file: a `str` is always the text itself."""
Texts = Document | Iterable[Document]
Background = Mapping[str, Texts] | Iterable[Document] | str | PathLike[str]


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
    job = LibraryJob(
        make_settings(measures=[measure], n=[n], size=[size], unit=unit), LocalEngine()
    )
    ensemble = Ensemble.of(job.settings)
    ours, theirs = [_questioned(job, questioned)], _texts(job, known, "known")
    usual = ours + theirs if language is None else _texts(job, language, "language")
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
    job = LibraryJob(make_settings(**settings), LocalEngine())
    problem = Problem("case", _texts(job, known, "known"), _questioned(job, questioned))
    verifier = make_verifier(model, background, job.settings)
    with one_thread():  # As in a batch, to the last bit.
        verdict = verifier.verify(problem)
    return Result(**vars(verdict), problem=problem, model=verifier, settings=job.settings)


def make_verifier(
    model: Model | None, background: Background | None, settings: Settings
) -> Verifier:
    job = LibraryJob(settings, LocalEngine())
    others = None if background is None else _background(job, background)
    return choose_verifier(job, prepare.model(job, model), others)


def _questioned(job: Job, given: Document) -> str:
    (document,) = _documents([given], "questioned")
    if isinstance(document, str):
        return normalise(document)
    return questioned_text(job, _files("questioned", document))[1]


def _texts(job: Job, given: Texts, name: str) -> list[str]:
    texts = []
    for document in _documents(given, name):
        if isinstance(document, str):
            texts.append(normalise(document))
        else:
            texts += known_texts(job, _files(name, document))
    return texts


def _background(job: Job, background: Background) -> Input[Record]:
    if isinstance(background, str | PathLike):
        return _files("background", background)
    groups: Any = background if isinstance(background, Mapping) else {None: background}
    records = [
        record._replace(author=None if author is None else str(author))
        for author, texts in groups.items()
        for document in _documents(texts, "background")
        for record in _records(document, job.settings)
    ]
    # Like the rows of a table with no ids. A file's path serves to name it in messages.
    numbered: Iterable[Record] = [
        record._replace(doc_id=record.doc_id or str(number), numbered=True)
        for number, record in enumerate(records, 1)
    ]
    return Input("background", "the background", job.engine.spread([numbered]))


def _documents(given: Texts, name: str) -> list[Document]:
    texts = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    for text in texts:
        if not isinstance(text, str | PathLike):
            raise InputError(f"`{name}` must be text, not {type(text).__name__}.")
    if not texts:
        raise InputError(f"`{name}` needs at least one text.")
    return texts


def _files(name: str, path: Document) -> Input[Record]:
    return Input(name, fspath(path), list_tree(Path(path)))


def _records(document: Document, settings: Settings) -> Iterable[Record]:
    if isinstance(document, str):
        return [Record("", document)]
    tree = list_tree(Path(document))
    if not tree.is_file:
        raise InputError(f"Can't use {document}: a text in a list must be one file.")
    records = read_file(tree.files[0], settings)
    return (record._replace(doc_id=fspath(document)) for record in records)
