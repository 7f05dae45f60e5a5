"""Whether two accounts' likeness may be no more than a shared topic.

Reporters on one beat stand out from a corpus together, as one person's accounts would. So accounts
that share a topic must also agree, nearly as well as chance allows, in patterns that hold no topic.
"""

import numpy as np

from lngspark.kernels.counts import Counts, Tally
from lngspark.kernels.jit import Array
from lngspark.methods.fusion.screening.features import AFFIXES, PATTERNS
from lngspark.methods.fusion.screening.habits import Habits

_TOPIC_FEATURES = 4000
_STYLE_FEATURES = 600
_SHARED_TOPIC = 0.27
_LEAST_STYLE = 0.7
_LEAST_SIGNAL = 0.15


class TopicCheck:
    def __init__(self, accounts: Tally) -> None:
        (counts,) = accounts
        self._topic = Habits.widest(counts, (AFFIXES,), _TOPIC_FEATURES)
        self._style = Habits.widest(counts, (PATTERNS,), _STYLE_FEATURES)

    def traits(self, accounts: Tally) -> Array:
        """A row per account, for `confounded`."""
        (counts,) = accounts
        topic = self._topic.deviations(counts)
        topic /= np.maximum(np.linalg.norm(topic, axis=1, keepdims=True), 1e-9)
        return np.hstack([topic, self._style_without_noise(counts)], dtype=np.float16)

    def confounded(self, first: Array, second: Array) -> bool:
        products = first.astype(np.float32) * second
        topic, style = np.split(products, [self._topic.size])
        return bool(topic.sum() > _SHARED_TOPIC and style.sum() < _LEAST_STYLE)

    def _style_without_noise(self, counts: Counts) -> Array:
        """Scaled so that two samples of one unchanging style have a product near 1."""
        scores = self._style.deviations(counts) * self._style.scale
        squares = np.sum(scores**2, axis=1)
        noise = np.sum(self._style.scale**2) / 4 / np.maximum(counts.totals(), 1)
        return np.asarray(
            scores / np.sqrt(np.maximum(squares - noise, _LEAST_SIGNAL * squares) + 1e-9)[:, None]
        )
