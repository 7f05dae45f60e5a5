"""Verification problems made from texts whose authors are known."""

import random
from collections import defaultdict
from collections.abc import Sequence

from lngspark.errors import InputError
from lngspark.text.problems import Problem, Text

PASSAGE_CHARS = 5500
_MOST_PROBLEMS = 1200
_GROUPS = 5
_KNOWN_COUNTS = (1, 1, 2, 3, 5)

Sources = list[list[str]]


def can_pair(texts: Sequence[Text]) -> bool:
    return any(
        len(sources) > 1 for group in _author_groups(texts, random.Random(0)) for sources in group
    )


def make_problems(texts: Sequence[Text]) -> list[Problem]:
    """As many same-author as different-author problems, the same on every run.

    A questioned text never comes from a source of its known texts. Authors are dealt into groups
    and paired only inside them, so that cross-validation can hold whole authors out.
    """
    chance = random.Random(0)
    problems: list[Problem] = []
    groups = _author_groups(texts, chance)
    for number, group in enumerate(groups):
        prolific = [sources for sources in group if len(sources) > 1]
        available = sum(len(source) for sources in prolific for source in sources)
        for turn in range(min(_MOST_PROBLEMS // (2 * len(groups)), 2 * available)):
            author = prolific[turn % len(prolific)]
            held_out, *rest = chance.sample(author, len(author))
            pool = [text for source in rest for text in source]
            known = chance.sample(pool, min(len(pool), chance.choice(_KNOWN_COUNTS)))
            other = chance.choice([sources for sources in group if sources is not author])
            for same, source in ((True, held_out), (False, chance.choice(other))):
                name = f"made-{len(problems) + 1}"
                problems.append(Problem(name, known, chance.choice(source), same, number))
    if not problems:
        raise InputError(
            "There is nothing to learn from. Training needs two or more authors in one language, "
            "and at least one of them with two texts from different sources."
        )
    return problems


def _author_groups(texts: Sequence[Text], chance: random.Random) -> list[list[Sources]]:
    tree: dict[str, dict[str, dict[object, list[str]]]] = defaultdict(
        lambda: defaultdict(lambda: defaultdict(list))
    )
    for text in texts:
        if text.author is not None:
            tree[text.language][text.author][text.source or text.text].append(text.text)
    groups = []
    for language in sorted(tree):
        authors = [list(sources.values()) for _, sources in sorted(tree[language].items())]
        chance.shuffle(authors)
        authors.sort(key=lambda sources: len(sources) == 1)
        count = min(_GROUPS, max(1, len(authors) // 3))
        groups += [authors[start::count] for start in range(count) if len(authors) > 1]
    return groups
