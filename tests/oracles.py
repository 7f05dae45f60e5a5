"""The definitions, written plainly. The product's kernels must agree with them."""

import math
import statistics
from collections import Counter

MEASURES = ("cng", "scap", "rlp", "d1", "d2")


def frequencies(texts, n, unit="chars"):
    counts = Counter()
    for text in texts:
        text = text.encode() if unit == "bytes" else text
        counts.update(text[i : i + n] for i in range(len(text) - n + 1))
    total = counts.total()
    return {gram: count / total for gram, count in counts.items()}


def cut(values, size):
    return dict(sorted(values.items(), key=lambda item: (-abs(item[1]), item[0]))[:size])


def r(a, b):
    return (2 * (a - b) / (a + b)) ** 2


def distance(questioned, known, measure, n, size, language, unit="chars"):
    ours, theirs, usual = (frequencies(t, n, unit) for t in ([questioned], known, language))
    if measure == "rlp":
        u, a = (
            cut({g: text.get(g, 0) - usual.get(g, 0) for g in {*text, *usual}}, size)
            for text in (ours, theirs)
        )
        lengths = math.hypot(*u.values()) * math.hypot(*a.values())
        return 1 - sum(u[g] * a.get(g, 0) for g in u) / lengths if lengths else 1
    u, a, c = cut(ours, size), cut(theirs, size), cut(usual, size)
    if measure == "cng":
        return sum(r(u.get(g, 0), a.get(g, 0)) for g in {*u, *a})
    if measure == "scap":
        return 1 - len(u.keys() & a.keys()) / len(u) if u else 1
    if measure == "d1":
        return sum(r(u[g], a.get(g, 0)) for g in u)
    return sum(r(u[g], a.get(g, 0)) * r(u[g], c.get(g, 0)) for g in u)


def deltas(text, authors, m, cosine=False):
    """Burrows's Delta to each author, for texts of plain words between spaces."""
    known = [own for texts in authors.values() for own in texts]
    words = [word for word, _ in Counter(" ".join(known).split()).most_common(m)]

    def rates(text):
        return [text.split().count(word) / len(text.split()) for word in words]

    columns = list(zip(*map(rates, known), strict=True))

    def z_scores(text):
        pairs = zip(rates(text), columns, strict=True)
        return [(x - statistics.mean(c)) / statistics.stdev(c) for x, c in pairs if len(set(c)) > 1]

    def delta(ours, theirs):
        pairs = list(zip(ours, theirs, strict=True))
        if cosine:
            return 1 - sum(a * b for a, b in pairs) / math.hypot(*ours) / math.hypot(*theirs)
        return statistics.fmean(abs(a - b) for a, b in pairs)

    return {a: delta(z_scores(text), z_scores(" ".join(texts))) for a, texts in authors.items()}


def lng_matches(known, questioned, lengths, size):
    """Each model's du/dt vote."""
    language, questioned = [*known, questioned], [questioned]
    if len(known) == 1:
        known, questioned = ([t[: len(t) // 2], t[len(t) // 2 :]] for t in known + questioned)
    votes = []
    for n in lengths:
        for measure in MEASURES:
            du = [
                distance(a, [b], measure, n, size, language) for a in known for b in known if a != b
            ]
            dt = [distance(a, [b], measure, n, size, language) for a in questioned for b in known]
            votes.append(sum(d < statistics.fmean(du) - 1e-12 for d in dt) > 0.5)
    return votes


def lng_ranking(text, authors, lengths, size):
    """(author, score) from first to last, by the 1 - a/b vote."""
    language = [own for texts in authors.values() for own in texts]
    received, relative = Counter(), Counter()
    for n in lengths:
        for measure in MEASURES:
            d = {
                a: distance(text, texts, measure, n, size, language) for a, texts in authors.items()
            }
            first, second = sorted(d, key=d.get)[:2]
            received[first] += 1 - d[first] / d[second]
            relative.update({author: d[author] / d[first] for author in d})
    order = sorted(authors, key=lambda author: (-received[author], relative[author], author))
    return [(author, received[author] / received.total()) for author in order]
