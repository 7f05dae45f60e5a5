"""PAN's attribution collections of 2018 and 2019."""

import msgspec
from msgspec import Struct

from lngspark.errors import InputError
from lngspark.reading.sources import Tree

UNKNOWN_AUTHOR = "<UNK>"
TRUTH_FILE = "ground-truth.json"


class AttributionProblem(Struct, frozen=True):
    name: str
    unknown_folder: str
    candidates: list[str]


class _Entry(Struct, rename="kebab"):
    problem_name: str


class _Candidate(Struct, rename="kebab"):
    author_name: str


class _Info(Struct, rename="kebab"):
    unknown_folder: str
    candidate_authors: list[_Candidate]


class _TrueAuthor(Struct, rename="kebab"):
    unknown_text: str
    true_author: str


class _Truth(Struct):
    ground_truth: list[_TrueAuthor]


class Prediction(Struct, rename="kebab"):
    unknown_text: str
    predicted_author: str


def attribution_problems(tree: Tree) -> list[AttributionProblem]:
    """The problems of a collection, or none if the input is something else."""
    if tree.run:
        return msgspec.convert(tree.run.get("collection", []), list[AttributionProblem])
    listing = None if tree.is_file else tree.find("collection-info.json")
    if listing is None:
        return []
    problems = []
    for entry in _parse(tree.read_text(listing), listing.location, list[_Entry]):
        name = entry.problem_name
        source = tree.find(f"{name}/problem-info.json".lower())
        if source is None or "/" in name:
            raise InputError(f"{listing.location} lists {name}, which has no problem-info.json.")
        info = _parse(tree.read_text(source), source.location, _Info)
        candidates = [candidate.author_name for candidate in info.candidate_authors]
        problems.append(AttributionProblem(name, info.unknown_folder, candidates))
    return problems


def without_descriptions(tree: Tree) -> Tree:
    """A collection's texts, without the JSON files that describe them."""
    if tree.run:
        return tree
    return tree.with_files([f for f in tree.files if not f.name.endswith(".json")])


def parse_true_authors(text: str, name: str) -> dict[str, str]:
    return {row.unknown_text: row.true_author for row in _parse(text, name, _Truth).ground_truth}


def parse_predictions(text: str, name: str) -> dict[str, str]:
    """Of two answers for one text, PAN takes the first."""
    rows = _parse(text, name, list[Prediction])
    return {row.unknown_text: row.predicted_author for row in reversed(rows)}


def _parse[T](text: str, name: str, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(text, type=shape)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{name} is not in PAN's format: {error}.") from None
