"""PAN's truth and answer files for verification."""

import json
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from lngspark.errors import InputError
from lngspark.reading.source import Source
from lngspark.reading.sources import Tree

_YES_OR_NO = {"Y": True, "N": False, "TRUE": True, "FALSE": False, "1": True, "0": False}


class Answer(NamedTuple):
    value: float
    """Above 0.5 for the same author, and 0.5 for no answer."""
    score: float | None
    """What AUC ranks by. In PAN 2013 it is separate from the answer, and optional."""


def truth_file(tree: Tree) -> Source | None:
    return tree.beside("truth.txt") or tree.beside("truth.jsonl")


def parse_truth(text: str, name: str) -> dict[str, bool]:
    return _parse(text, name, "an id and Y or N", "same", _truth_line, _yes_or_no)


def parse_answers(text: str, name: str) -> dict[str, Answer]:
    return _parse(text, name, "an id and a score from 0 to 1", "value", _answer_line, _answer)


def _parse[T](
    text: str,
    name: str,
    expected: str,
    field: str,
    from_line: Callable[[str], tuple[str, T]],
    from_json: Callable[[Any], T],
) -> dict[str, T]:
    values: dict[str, T] = {}
    for number, line in _filled_lines(text):
        try:
            if line.startswith("{"):
                row = json.loads(line)
                key, value = str(row["id"]).strip(), from_json(row[field])
            else:
                key, value = from_line(line)
        except ValueError, LookupError, TypeError, OverflowError, RecursionError:
            raise InputError(f"{name}, line {number}: expected {expected}.") from None
        if values.setdefault(key, value) != value:
            raise InputError(f"{name}, line {number}: {key} is listed twice, differently.")
    return values


def _filled_lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        if bare := line.replace("\ufeff", "").strip(" \t\xa0\x1a"):
            yield number, bare


def _truth_line(line: str) -> tuple[str, bool]:
    problem_id, label = line.rsplit(None, 1)
    return problem_id, _yes_or_no(label)


def _yes_or_no(label: object) -> bool:
    return _YES_OR_NO[str(label).upper()]


def _answer_line(line: str) -> tuple[str, Answer]:
    letters = {"Y": 1.0, "N": 0.0, "-": 0.5}
    rest, last = line.rsplit(None, 1)
    if last.upper() in letters:
        return rest, Answer(letters[last.upper()], None)
    answer = _answer(last)
    *problem_id, letter = rest.rsplit(None, 1)
    if problem_id and letter in letters:
        return problem_id[0], Answer(letters[letter], answer.score)
    return rest, answer


def _answer(value: Any) -> Answer:
    if isinstance(value, list):  # One PAN 2020 entrant wrapped each value, and PAN accepted it.
        (value,) = value
    score = float(value)
    if not 0 <= score <= 1:
        raise ValueError(score)
    return Answer(score, score)
