"""Every number that `fusion` does not learn from its user's texts.

`python -m benchmarks fit` fits `WEIGHTS` and `LEARNT` on training sets, and prints them. The others
were chosen on the same tasks. docs/methods.md says what each does.
"""

from msgspec import Struct

from lngspark.evidence.ratios import Line

CHUNK_CHARS = 2750
"""About 500 words. Long texts are cut to this size, and short posts are grouped up to it."""
MOST_CHUNKS = 200
"""Of one author or text. Frequencies have settled long before."""
DEFAULT_VIEWS = (
    "words",
    "word pairs",
    "affixes",
    "patterns",
    "strings",
    "typography",
    "gaps",
    "punctuation",
    "clause lengths",
)
MODEL_VIEWS = (*DEFAULT_VIEWS, "word lengths", "skeleton")
"""These two help a single pair with few writers behind it. On a list they only take time."""
WEIGHTS: dict[str, tuple[float, ...]] = {
    "style": (2.1, 0.4, 1.31, 0.8),
    "discriminants": (0.3, 0.71, 1.34, 0.42),
    "sparse features": (0.43, 0.43, 0.0, 0.83),
    "common words": (0.1, 0.04, 0.0, 0.0),
    "uncommon words": (0.0, 0.33, 0.0, 0.37),
    "rare words": (0.06, 0.07, 0.23, 0.39),
    "common word pairs": (0.0, 0.2, 0.0, 0.13),
    "uncommon word pairs": (0.0, 0.23, 0.0, 0.32),
    "rare word pairs": (0.07, 0.03, 0.01, 0.25),
    "common affixes": (0.0, 0.09, 0.0, 0.0),
    "uncommon affixes": (0.3, 0.22, 0.06, 0.1),
    "rare affixes": (0.0, 0.0, 0.0, 0.13),
    "common patterns": (0.25, 0.0, 0.0, 0.23),
    "uncommon patterns": (0.22, 0.0, 0.0, 0.0),
    "common strings": (0.0, 0.0, 0.02, 0.2),
    "uncommon strings": (0.04, 0.0, 0.0, 0.28),
    "rare strings": (0.14, 0.0, 0.0, 0.0),
    "common typography": (0.13, 0.0, 0.0, 0.23),
    "uncommon typography": (0.24, 0.0, 0.0, 0.09),
    "common gaps": (0.0, 0.0, 0.0, 0.45),
    "uncommon gaps": (0.0, 0.0, 0.0, 0.17),
    "rare gaps": (0.32, 0.0, 0.0, 0.11),
    "common punctuation": (0.0, 0.0, 0.0, 0.01),
    "uncommon punctuation": (0.02, 0.0, 0.0, 0.07),
    "common clause lengths": (0.1, 0.0, 0.0, 0.09),
    "uncommon clause lengths": (0.0, 0.07, 0.0, 0.07),
    "common word lengths": (0.28, 0.0, 0.0, 0.0),
    "uncommon word lengths": (0.01, 0.0, 0.0, 0.0),
    "common skeleton": (0.04, 0.0, 0.0, 0.0),
    "uncommon skeleton": (0.18, 0.0, 0.0, 0.0),
}
"""Each pair score's weight: with few writers in a single pair, on a list of little text each and of
much; and with many writers."""


class Parameters(Struct, frozen=True, kw_only=True):
    # Features.
    frequent: int = 16384
    """The fewest features that are held densely."""
    style_features_a_chunk: float = 1024
    style_features: tuple[int, int] = (4096, 32768)
    """How many of those, the commonest, make up the style score and the discriminants: for each
    chunk that a writer has, and at least and at most."""
    open_views: tuple[str, ...] = ("words", "word pairs", "affixes", "strings", "gaps")
    """The views that have an open vocabulary. Their other features count too."""
    common_share: float = 0.2
    rare_share: float = 0.01
    """The shares of chunks that part a view's features into three bands."""
    usual_reliability: float = 0.04
    uses_to_trust_a_kind: float = 25
    uses_to_trust: float = 10
    """After this many uses, a feature's own reliability counts as much as that of its kind."""
    rarity_power: float = 0.75
    writers_to_trust: float = 1000
    """The same for the style score, which needs more evidence, since its features are many."""
    chunks_to_trust: float = 30
    sources_to_trust: float = 5
    """The same for its variances within sources and between them."""
    standardisation: float = 0.3
    """In the style score: 0 leaves the levels as they are, and 1 gives each the same variance."""
    chunks_to_standardise: float = 8
    """A reference of this many is standardised half as far."""
    style_shares: dict[str, tuple[float, float]]
    """Each view's part of the style score's variance, with little text and on a list with much.
    Any other view has 1. A view of few features is soon measured, and then shows its printer."""

    # The embedding.
    embedding_rows: tuple[int, int] = (1600, 2600)
    """The most chunks, and the most writers, that it is fitted on: with the fewest style features,
    and with the most."""
    features_a_nuisance: int = 128
    """One direction is shrunk for so many style features."""
    shrinkage: float = 0.1
    ridge: float = 0.0003
    """The ridge is these shares of the mean, and of the sum, of the squared distances of chunks
    from their writers' means."""
    between_shares: tuple[float, float] = (0.3, 0.55)
    """Of the scatter between candidates that is shrunk too: in a screening, and in a linking."""
    much_text: float = 16
    """A candidate with this many chunks adds half of that share, and is halfway to much text."""
    discriminants: int = 64

    # Retrieval and scoring.
    retrieval_weight: float = 1
    """Of the sparse features' score, against 1 for the discriminants'."""
    neighbours: int = 24
    """The nearest authors, among whom a feature may turn out to be usual."""
    probes: int = 256
    """The fewest chunks by which each author's cosines are standardised."""
    probed_pairs: int = 3_000_000
    """A list has a probe by each author, as far as this many pairs allow. Only then does every
    member of a circle of friends meet the others among them."""
    impostors: int = 128
    """The writers by whom a single pair's evidence is standardised."""
    probes_to_trust: float = 15
    usual_deviation: float = 0.02
    usual_evidence_deviation: float = 1.5
    writers_to_trust_deviation: float = 5
    """The deviations of a cosine and of the evidence among strangers, until writers show them."""
    style_normalisation: float = 0.25
    """How far the style score is standardised for each author. The discriminants' is not at all."""
    knee: float = 2
    """The standard score past which a channel's evidence grows as a logarithm."""
    many_writers: float = 300
    """A reference of this many lies halfway between the weights for few and for many."""
    tokens_of_a_writer: float = 1200
    """A writer with fewer counts as a part of one."""
    weights: dict[str, tuple[float, ...]]


class Thresholds(Line, frozen=True):
    """How evidence of one kind behaved across the training corpora, for use when there is no
    validation at hand. `same` and `different` lie beyond nearly all errors in any of them."""

    same: float
    different: float
    least_words: int


PARAMETERS = Parameters(
    weights=WEIGHTS,
    style_shares={
        "words": (2, 2),
        "word pairs": (1.5, 5),
        "patterns": (1.5, 1),
        "skeleton": (2, 2),
        "affixes": (0.7, 1),
        "typography": (0.7, 0.2),
        "gaps": (0.25, 0.1),
        "word lengths": (0.6, 0.6),
        "punctuation": (0.5, 0.15),
        "clause lengths": (0.5, 0.2),
    },
)
PLAIN = Thresholds(2.5, -1.05, same=-0.3, different=-2.8, least_words=500)
LEARNT = Thresholds(1.30, 1.07, same=3.4, different=-1.1, least_words=300)
PLAIN_WEIGHTS = {
    "words": 0.5,
    "short words": 1.5,
    "masked characters": 5,
    "word lengths": 2,
    "clause lengths": 2,
    "clause openings": 1,
}
"""Of the views, in the comparison with no background."""

LEAST_WORDS_TO_SCORE = 25
TRIAL_WORDS = (125, 250, 500, 1000)
"""Validation problems are tried again with each side cut to one of these."""
