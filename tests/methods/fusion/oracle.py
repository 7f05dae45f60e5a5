"""The default method as docs/methods.md defines it, in plain Python and dense NumPy.

`features` reads a text's views from its tokens' strings. `Oracle` takes it from there: the counts
of each text's chunks, as dense rows, to the scores of a screening and the evidence of a case.
"""

import math
from collections import Counter
from itertools import pairwise

import numpy as np

from lngspark.methods.fusion.parameters import DEFAULT_VIEWS, MODEL_VIEWS, PARAMETERS
from lngspark.methods.fusion.views import HASH_BITS, VIEWS, count
from lngspark.text.tokens import tokenise

BANDS = ("common", "uncommon", "rare")


def features(text):
    """For each view of a model, a Counter of its features as tuples."""
    tokens = tokenise([text])
    typed = tokens.strings()
    spaced = [True, *(tokens.starts[1:] != tokens.ends[:-1]).tolist()][: len(typed)]
    lower = [token.lower() for token in typed]
    word, number = [t[0].isalpha() for t in typed], [t[0].isdigit() for t in typed]
    mark = [not (w or n) for w, n in zip(word, number, strict=True)]
    long = [w and len(token) > 4 for w, token in zip(word, typed, strict=True)]
    capital, places = [token[0].isupper() for token in typed], range(len(typed))

    def grams(symbols, *lengths):
        return [tuple(symbols[i : i + n]) for n in lengths for i in range(len(symbols) - n + 1)]

    def opened(symbols, tag):
        """Runs of two and three, cut short at the start. A short run is of no kind, and one of a
        single token is of no length either."""
        runs = (symbols[max(0, i - n) : i] for n in (2, 3) for i in range(1, len(symbols) + 1))
        lengths = [2] * len(symbols) + [3] * len(symbols)
        return [
            (n, len(run) == n and tag, *run) if run[1:] else run[0]
            for run, n in zip(runs, lengths, strict=True)
        ]

    def masked(i):
        return "long" * long[i] or (len(typed[i]) if number[i] else lower[i])

    def kind(i):
        return lower[i] if mark[i] else ("word", len(typed[i]) == 1) if word[i] else len(typed[i])

    shapes = [(masked(i), capital[i], spaced[i]) for i in places]
    typing = [(capital[i], typed[i][-1].isupper(), spaced[i]) for i in places]
    plain = ["0" if number[i] else lower[i] for i in places]
    gaps = [(lower[i] if mark[i] else number[i], capital[i], spaced[i]) for i in places]
    alone = [ord(token[0]) > 0x3000 for token in typed]
    strings = list(zip(lower, typing, strict=True))
    opens = [i for i in places if spaced[i] or alone[i] or alone[i - 1]]
    masks = ["^" if capital[i] else "*" for i in places]
    skeleton = "".join(
        " " * (i and spaced[i]) + (masks[i] if long[i] or number[i] else typed[i]) for i in places
    )
    found = {
        "words": lower,
        "word pairs": list(zip([None, *lower], spaced, lower, strict=False)),
        "affixes": [a for i in places if long[i] for a in ((0, typed[i][:4]), (1, lower[i][-3:]))],
        "patterns": opened(shapes, "all")
        + opened([shapes[i] for i in places if not word[i]], "marks"),
        "strings": [
            (alone[a], *strings[a - 2 * alone[a] : b]) for a, b in pairwise([*opens, len(typed)])
        ],
        "typography": grams([(kind(i), typing[i]) for i in places], 2, 4),
        "gaps": [
            tuple(gaps[a + 1 : b + 1])
            for a, b in pairwise([-1, *(i for i in places if not mark[i])])
        ],
        "word lengths": grams(
            [min(len(typed[i]), 14) if word[i] else plain[i] for i in places], 1, 2
        ),
        "skeleton": grams(list(skeleton), 4),
        "punctuation": grams([plain[i] for i in places if not word[i]], 1, 2, 3),
        "clause lengths": [
            (lower[b], int(1.5 * math.log2(b - a)))
            for a, b in pairwise([-1, *(i for i in places if mark[i])])
        ],
    }
    return {view: Counter(own) for view, own in found.items()}


class Oracle:
    """`reference` has each writer's chunks. `sources` numbers those, in the same order."""

    def __init__(self, reference, others, rivals, sources, p=PARAMETERS):
        """`others` is every other text that will be met. `rivals`: are the writers a list?"""
        texts = [text for own in reference for text in own]
        self.p, self.views = p, DEFAULT_VIEWS if rivals else MODEL_VIEWS
        self.keys = np.unique(count(tokenise([*texts, *others]), self.views).keys)
        self.view = np.array([VIEWS[key >> HASH_BITS].name for key in self.keys])
        self.writer = np.repeat(np.arange(len(reference)), list(map(len, reference)))
        levels = np.array([self._levels([text]) for text in texts])
        each = np.median(np.bincount(self.writer))
        much = rivals * each**2 / (each**2 + p.much_text**2)
        self._fit_features(levels, np.array(sources), much)
        self.probes = self._rounded(levels)
        self._fit_embedding(rivals)
        self.writers = self.represent(reference)
        units = self.writers * self.frequent / self._by_feature(self._lengths(self.writers))
        self.mean_profile = units.mean(axis=0)
        _, means, squares, probes = self._against_probes(self.writers, np.arange(len(reference)))
        trust = p.writers_to_trust_deviation * probes.mean() + 1
        squares = (squares + probes * ((1 - self.shares) * means) ** 2).sum(axis=0)
        self.pooled = (squares + trust * p.usual_deviation**2) / (probes.sum() + trust)
        *few, many = np.transpose([p.weights.get(name, (0,) * 4) for name in self.channels])
        worth = sum(min(1, len(tokenise(own).starts) / p.tokens_of_a_writer) for own in reference)
        few = few[1] + much * (few[2] - few[1]) if rivals else few[0]
        self.weights = few + (many - few) * worth / (worth + p.many_writers)

    def represent(self, items):
        """A row for each list of chunks."""
        return self._rounded(np.array([self._levels(chunks) for chunks in items]))

    def screen(self, text):
        """Its score with each of the reference's writers."""
        asked, listed = self.represent([[text]]), np.arange(len(self.writers))
        scores = self._standard(asked, self.writers, listed)[0]
        sparse = 2 * np.sqrt(np.maximum(1 + scores[:, 2], 0))
        nearest = np.argsort(-self.p.retrieval_weight * sparse - scores[:, 1])[: self.p.neighbours]
        uses, expected = (self.writers[nearest] > 0).sum(axis=0), 1 + self.share * self.p.neighbours
        discount = np.where(self.frequent, 1, expected / np.maximum(uses, expected))
        scores = self._standard(asked, self.writers, listed, discount)[0]
        mean = self._saturated(scores) @ self.weights / self.weights.sum()
        return np.where(mean > 0, self.p.knee * np.expm1(mean / self.p.knee), mean)

    def evidence(self, known, questioned):
        asked, listed = self.represent([[questioned]]), np.arange(len(self.writers))
        own = self._saturated(self._standard(asked, self.represent([known]), np.array([-1])))
        impostors = self._saturated(self._standard(asked, self.writers, listed))[0] @ self.weights
        trust = self.p.writers_to_trust_deviation
        squares = len(impostors) * impostors.var() + trust * self.p.usual_evidence_deviation**2
        spread = np.sqrt(squares / (len(impostors) - 1 + trust))
        return float((own[0, 0] @ self.weights - impostors.mean()) / spread)

    def _levels(self, chunks):
        counts = count(tokenise(chunks), self.views).columns(self.keys)
        roots = np.zeros_like(counts)
        for view in self.views:
            own = counts[:, self.view == view]
            rates = own / np.maximum(own.sum(axis=1), 1)[:, None]
            roots[:, self.view == view] = rates ** (0.25 if view in self.p.open_views else 0.5)
        return np.average(roots, axis=0, weights=np.sqrt(counts.sum(axis=1)))

    def _fit_features(self, levels, source, much):
        p, writer, used = self.p, self.writer, levels > 0
        chunks = used.sum(axis=0)
        writers = sum(used[writer == w].any(axis=0) for w in set(writer)).astype(int)
        square = np.square(levels).sum(axis=0) / np.maximum(chunks, 1)
        paired = (writer[:, None] == writer) & (source[:, None] != source)
        paired = paired / np.maximum(np.bincount(writer)[writer] - 1, 1)
        centred = levels - levels.mean(axis=0)
        covariance, variance = np.sum(centred * (paired @ centred), 0), paired.sum(1) @ centred**2
        known = chunks > 1
        order = np.lexsort((-chunks, writers < 2, ~known))[: known.sum()]
        width = p.style_features_a_chunk * np.median(np.bincount(writer))
        width = int(np.clip(width, *p.style_features))
        self.frequent = np.isin(np.arange(len(chunks)), order[: max(p.frequent, width)])
        in_style = np.isin(np.arange(len(chunks)), order[:width])

        self.step, self.style, reliability = np.zeros((3, len(chunks)))
        octave = np.log2(np.maximum(writers, 1)).astype(int)
        excess, room = (
            np.divide(x, square, where=chunks > 0, out=0 * x) for x in (covariance, variance)
        )
        spread = levels.var(axis=0) + 1e-3 * levels.mean(axis=0) ** 2
        for view in self.views:
            own = self.view == view
            for kind in set(octave[own]) | {0}:
                kin, trust = own & (octave == kind), p.uses_to_trust_a_kind
                usual = (excess[kin].sum() + trust * p.usual_reliability) / (
                    room[kin].sum() + trust
                )
                shrunk = (excess + p.uses_to_trust * usual) / (room + p.uses_to_trust)
                reliability[kin] = np.where(known, shrunk, usual)[kin]
            usual = (np.square(levels[:, own]).sum() + 1e-3) / (chunks[own].sum() + 1)
            self.step[own] = np.sqrt(np.where(self.frequent, square, usual)[own]) / 40
            own &= in_style
            correlation = covariance[own] / spread[own] / paired.sum()
            with_pairs = np.sum(np.bincount(writer) > 1)
            trust = with_pairs / (with_pairs + p.writers_to_trust)
            relative = 1 + trust * (correlation / max(correlation.mean(), 0.005) - 1)
            shown = 1 / (1 + (p.chunks_to_standardise / len(levels)) ** 2)
            part = spread[own] ** (-p.standardisation * shown)
            least, most = p.style_shares.get(view, (1, 1))
            part *= least * (most / least) ** much / (part @ spread[own])
            self.style[own] = np.sqrt(part * np.maximum(relative, 0.5))
        of_source, of_writer = (
            np.array([levels[own == group].mean(axis=0) for group in own])
            for own in (source, writer)
        )
        within = np.square(levels - of_source).sum(axis=0) + p.chunks_to_trust * spread
        within /= len(source) - len(set(source)) + p.chunks_to_trust
        between = np.square(of_source - of_writer).sum(axis=0)[in_style] / within[in_style]
        freedom = len(set(source)) - len(set(writer)) + p.sources_to_trust
        of_writers = np.square(of_writer - levels.mean(axis=0)).sum(axis=0) / writer.max()
        usual = np.maximum(of_writers[in_style] / within[in_style], 1) ** math.sqrt(much)
        burstiness = np.maximum((between + p.sources_to_trust * usual) / freedom, 1)
        self.style[in_style] /= np.sqrt(burstiness)
        self.style /= np.sqrt(spread @ self.style**2)

        share = (np.maximum(chunks, 1) + 0.5) / (len(levels) + 1)
        self.rarity = np.log1p(2 * reliability.clip(0.002, 0.9) / share) ** p.rarity_power
        self.rarity *= self.frequent | np.isin(self.view, p.open_views)
        self.share = writers * known / len(set(writer))
        band = np.array(BANDS)[(share < p.common_share).astype(int) + (share < p.rare_share)]
        matches = {f"{b} {v}": (band == b) & (self.view == v) for v in self.views for b in BANDS}
        self.channels = ["style", "discriminants", "sparse features", *matches]
        self.members = np.array([~self.frequent, *matches.values()], float)
        self.shares = np.array([p.style_normalisation, 0, *[1] * len(self.members)])

    def _rounded(self, levels):
        return np.minimum(np.floor(levels / self.step + 0.5), 255) * self.step * (self.rarity > 0)

    def _fit_embedding(self, rivals):
        p, chunks = self.p, self.probes * self.style
        self.centre = chunks.mean(axis=0)
        means = np.array([chunks[self.writer == w].mean(axis=0) for w in sorted(set(self.writer))])
        scatter, sizes = chunks - means[self.writer], np.bincount(self.writer)[self.writer, None]
        ridge = np.square(scatter).sum() * (p.shrinkage / (len(chunks) - len(means)) + p.ridge)
        share = rivals * p.between_shares[0] * sizes**2 / (sizes**2 + p.much_text**2)
        scatter += np.sqrt(share) * (means - self.centre)[self.writer]
        _, values, axes = np.linalg.svd(scatter, full_matrices=False)
        nuisances = math.ceil(np.count_nonzero(self.style) / p.features_a_nuisance)
        self.within, self.kept = axes[:nuisances], np.sqrt(ridge / (values**2 + ridge))
        _, values, axes = np.linalg.svd(_unit(self._whitened(means - self.centre)), False)
        self.between = axes[values > 0.01][: p.discriminants]

    def _whitened(self, centred):
        return (
            centred - (centred @ self.within.T * (1 - self.kept[: len(self.within)])) @ self.within
        )

    def _lengths(self, rows):
        return np.sqrt(np.maximum(np.square(rows * self.rarity) @ self.members.T, 1e-9))

    def _by_feature(self, lengths):
        return lengths[:, 1:] @ self.members[1:]

    def _cosines(self, texts, authors, discount=1):
        """`[text, author, channel]`"""
        ours, theirs = (
            self._whitened(rows * self.style - self.centre) for rows in (texts, authors)
        )
        found = [_unit(ours) @ _unit(theirs).T]
        found.append(_unit(ours @ self.between.T) @ _unit(theirs @ self.between.T).T)
        lengths, their_lengths = self._lengths(texts), self._lengths(authors)
        for channel, members in enumerate(self.members):
            gains = texts * self.rarity**2 * members * discount / lengths[:, [channel]]
            usual = gains @ self.mean_profile
            found.append(gains @ authors.T / their_lengths[:, channel] - usual[:, None])
        return np.stack(found, axis=2)

    def _against_probes(self, authors, writers):
        found = self._cosines(self.probes, authors)
        others = (self.writer[:, None] != writers)[..., None]
        means = np.mean(found, axis=0, where=others)
        return found, means, np.sum((found - means) ** 2, 0, where=others), others.sum(axis=0)

    def _standard(self, texts, authors, writers, discount=1):
        _, means, squares, probes = self._against_probes(authors, writers)
        own = (squares + self.p.probes_to_trust * self.pooled) / (probes + self.p.probes_to_trust)
        deviations = np.sqrt(self.shares * own + (1 - self.shares) * self.pooled)
        return (self._cosines(texts, authors, discount) - self.shares * means) / deviations

    def _saturated(self, scores):
        return np.where(scores > 0, self.p.knee * np.log1p(abs(scores) / self.p.knee), scores)


def _unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)
