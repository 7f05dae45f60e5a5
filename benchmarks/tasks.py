"""Tasks on real writing by many people. Each is known rows and questioned rows, with true authors.

A blogger's posts are in the order written. Early words are the first of them and late words the
last, and no post gives both. Known posts stay apart, and late ones are joined into one text.
"""

import re
from functools import cache

import pyarrow.parquet as pq

from benchmarks.common import corpora

WRITTEN_GENRES = ("blogs", "chat", "emails", "essays")


@cache
def posts(corpus, split=None):
    """By author, in the order of their ids. `split` is "tune", "report" or None for both."""
    found = {}
    for row in pq.read_table(corpora() / f"{corpus}.parquet").to_pylist():
        if split in (None, row["split"]):
            found.setdefault(row["author"], []).append(row["text"])
    return dict(sorted(found.items()))


def first_words(texts, count, backwards=False):
    """The texts that hold the first `count` words, the last one cut; or None if they are fewer."""
    taken = []
    for text in texts:
        words = list(re.finditer(r"\S+", text))
        if len(words) >= count:
            cut = text[words[-count].start() :] if backwards else text[: words[count - 1].end()]
            return [*taken, cut]
        taken.append(text)
        count -= len(words)
    return None


@cache
def early_and_late(early, late, split=None):
    """For each blogger who has enough: their early posts, and their late text."""
    found = {}
    for author, own in posts("blogs", split).items():
        first = first_words(own, early)
        last = first and first_words(own[len(first) :][::-1], late, backwards=True)
        if last:
            found[author] = first, "\n\n".join(reversed(last))
    return found


def as_rows(sides):
    known = [{"author": a, "text": text} for a, (texts, _) in sides.items() for text in texts]
    return known, [{"author": author, "text": text} for author, (_, text) in sides.items()]


def bloggers(count=None, split=None, early=2000, late=500):
    return as_rows(dict(list(early_and_late(early, late, split).items())[:count]))


def tweeters(split=None):
    return as_rows(
        {a: (own[:50], "\n".join(own[50:])) for a, own in posts("tweets", split).items()}
    )


def genres(known_topics="CGI"):
    """For each written genre: its texts on three topics, and the other genres' on the others."""
    rows = pq.read_table(corpora() / "cmcc.parquet").to_pylist()
    rows = [row for row in rows if row["genre"] in WRITTEN_GENRES]
    for genre in WRITTEN_GENRES:
        yield (
            [r for r in rows if r["genre"] == genre and r["topic"] in known_topics],
            [r for r in rows if r["genre"] != genre and r["topic"] not in known_topics],
        )


def later_posts():
    """The speed task: 1,000 early words known, and up to 40 later posts each of a usual length."""
    known, asked = [], []
    for author, own in posts("blogs").items():
        first = first_words(own, 1000)
        later = [text for text in own[len(first or own) :] if 500 <= len(text) <= 6000][:40]
        known += [{"author": author, "text": text} for text in (first if later else [])]
        asked += [{"author": author, "text": text} for text in later]
    return known, asked


def novels():
    """(novelist, title, text) for each novel."""
    for path in sorted(corpora().glob("novels/*/*.txt")):
        yield path.parent.name, path.stem, path.read_text("utf-8-sig", errors="replace")


def word_passages(text, size=1000):
    """Whole passages, without the first and last, which hold titles and notices."""
    words = text.split()
    return [" ".join(words[i : i + size]) for i in range(size, len(words) - 2 * size, size)]


def novelists(known_books=(0, 1), asked_book=2, known_each=50, asked_each=30):
    """Evenly spaced 1,000-word passages of each novelist's three books."""
    known, asked = [], []
    for number, (author, title, text) in enumerate(novels()):
        if number % 3 in (*known_books, asked_book):
            side, most = (asked, asked_each) if number % 3 == asked_book else (known, known_each)
            passages = word_passages(text)
            spaced = passages[:: -(-len(passages) // most)]
            side += [{"author": author, "source": title, "text": passage} for passage in spaced]
    return known, asked


def _in_order_written(article):
    return article.parent.name, int(re.match(r"\d+", article.name)[0])


def reporters():
    return [
        [
            {"author": path.parent.name, "text": path.read_text()}
            for path in sorted(corpora().glob(f"c50/{part}/*/*"), key=_in_order_written)
        ]
        for part in ("C50train", "C50test")
    ]
