"""Lists of accounts on which `link` is fitted. An account's name starts with its owner's.

They hold `tune` authors, C50's training half, and other parts of the novels than are reported.
"""

import random
from itertools import product

from benchmarks import kinds, tasks


def bloggers(start, count, step=None, words=(1000, 1000)):
    sides = list(tasks.early_and_late(*words, "tune").items())[start : start + count]
    first = [{"author": f"{a}/1", "text": text} for a, (own, _) in sides for text in own]
    return first + [{"author": f"{a}/2", "text": text} for a, (_, text) in sides[::step] if step]


def tweeters(step):
    posts = list(tasks.posts("tweets", "tune").items())
    first = [{"author": f"{a}/1", "text": text} for a, own in posts for text in own[:50]]
    return first + [{"author": f"{a}/2", "text": t} for a, own in posts[::step] for t in own[50:]]


def reporters(first, second, step=1):
    """So many articles in each account."""
    return [
        r | {"author": f"{r['author']}/{int(n % 50 >= first)}"}
        for n, r in enumerate(tasks.reporters()[0])
        if n % 50 < first or (n % 50 >= 50 - second and n // 50 % step == 0)
    ]


def novels(words, kept=slice(None)):
    books = [(a, title, text.split()[22_000:]) for a, title, text in list(tasks.novels())[kept]]
    return [{"author": f"{a}/{t}", "text": " ".join(own[:words])} for a, t, own in books if own]


def some(rows, seed, owners, with_several):
    """So many of the owners, of whom only so many keep more than their first account."""
    accounts = {}
    for name in sorted({r["author"] for r in rows}):
        accounts.setdefault(name.partition("/")[0], []).append(name)
    drawn = random.Random(seed).sample(list(accounts.values()), owners)
    kept = {name for n, own in enumerate(drawn) for name in (own if n < with_several else own[:1])}
    return [r for r in rows if r["author"] in kept]


def halves(kind, step=None):
    """Each writer's first texts, and for one in `step`, the others as a second account."""
    return [
        {"author": f"{author.replace('/', ' ')}/{int(2 * place >= len(own))}", "text": text}
        for number, (author, own) in enumerate(kinds.writers(kind, "tune").items())
        for place, (text,) in enumerate(own)
        if 2 * place < len(own) or (step and number % step == 0)
    ]


def machines(each):
    """So many accounts for each language model. They are different people's."""
    return [
        {"author": f"{model} {number // 2}/1", "text": text}
        for turn, (model, own) in enumerate(kinds.writers(kinds.MACHINE, "tune").items())
        for number, (text,) in enumerate(own[100 * turn :][: 2 * each])
    ]


def lists():
    """The corpus of each, and its rows."""
    sizes = [(0, 3000, 5), (0, 1500, 5, (2800, 1400))]
    sizes += [(200 * n, 200, 3) for n in range(4)] + [(800 + 40 * n, 40, 3) for n in range(6)]
    sizes += [(1100 + 9 * n, 9, 3) for n in range(16)] + [(1300 + 8 * n, 8) for n in range(30)]
    sizes += [(1600 + 25 * n, 25) for n in range(20)]
    sizes += [(100 * n, 100, 5, (2800, 1400)) for n in range(4)]
    yield from (("bloggers", bloggers(*own)) for own in sizes)
    yield from (("bloggers", bloggers(0, 600, 5) + machines(each)) for each in (2, 20))
    yield from ((kind, halves(kind, step)) for kind in ("fan fiction", "mail") for step in (2, 0))
    yield "tweeters", tweeters(5)
    yield from (("reporters", reporters(*own)) for own in ((50, 0), (15, 0), (25, 25), (5, 5, 2)))
    yield from (("whole shelf", novels(words)) for words in (20_000, 10_000))
    yield "novels", novels(3000)
    yield from (("novels", novels(20_000, slice(n, n + 12))) for n in range(0, 96, 12))
    yield from (("novels", novels(20_000, slice(n, None, 3))) for n in range(3))
    yield from _mixtures()
    yield from (("several kinds", rows) for rows in _several_kinds())
    yield from (("reporters", rows) for rows in _colleagues())


def _colleagues():
    """Long accounts with few links, where a pair of colleagues stands out the most."""
    shares = (50, 0), (50, 4), (50, 12), (40, 10), (36, 5), (30, 0), (20, 3)
    for size, (owners, several) in product((7, 13, 17, 22), shares):
        yield some(reporters(size, size), f"{size} {owners} {several}", owners, several)


def _several_kinds():
    """Bloggers, of whom a fifth have two accounts, beside some who come in circles."""
    circles = [(tweeters(1), n) for n in (30, 100, 300)]
    circles += [(reporters(4, 4), 20), (reporters(4, 4), 50), (reporters(15, 15), 50)]
    circles += [(novels(3000), 32), (halves("essays", 1), 60), (halves("fan fiction", 1), 42)]
    for turn, (rows, owners) in enumerate(circles):
        for count in (150, 700):
            yield bloggers(100 * turn, count, 5) + some(rows, count + turn, owners, owners // 10)


def _mixtures():
    """Other sizes, and other shares of owners with several accounts. A sample of a circle is the
    hard case: two friends are in it, and their other friends are not."""
    yield "bloggers", bloggers(0, 3000, 10)
    yield "bloggers", bloggers(0, 3000)
    yield "bloggers", bloggers(1000, 600, 1)
    yield from (("bloggers", bloggers(1500 + 100 * n, 100, 8)) for n in range(6))
    yield from (("bloggers", bloggers(20 * n, 20, 1)) for n in range(4))
    few = [(12, 0), (12, 4), (20, 20), (25, 0), (25, 8), (32, 0), (30, 3), (30, 15)]
    many = [(30, 3), (100, 0), (200, 100), (300, 30), (900, 90)]
    circles = [(20, 0), (20, 5), (60, 12), (80, 0), (150, 30), (200, 0), (200, 20), (400, 80)]
    circles += [(500, 0), (500, 500), (600, 60), (800, 80), (1060, 0), (1060, 100)]
    for turn, (corpus, rows, sizes) in enumerate(
        [
            *(("bloggers", bloggers(0, 1200, 1, (n, n)), many) for n in (300, 2000)),
            *(("reporters", reporters(n, n), [*few, (50, 5), (50, 25)]) for n in (4, 10, 25)),
            *(("novels", novels(n), few) for n in (5000, 20_000)),
            ("tweeters", tweeters(1), many[:4] + circles),
            ("essays", halves("essays", 1), [(2 * n, several) for n, several in few]),
        ]
    ):
        yield from ((corpus, some(rows, f"{turn} {n}", *own)) for n, own in enumerate(sizes))
