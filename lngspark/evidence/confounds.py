"""What strangers can share, and must not carry a claim alone.

Friends and colleagues share names, handles, hashtags and topics. Two people who both write in
capitals, or both put a space before a comma, agree in most features of typing at once. One writer's
texts agree in the other features as well. The numbers were chosen on `tune` bloggers and tweeters,
with names planted in strangers' texts and with those retyped, and on short lists of reporters and
of fan writers.
"""

import numpy as np

from lngspark.kernels.jit import Array

_HABITS_TO_SPARE = 1.45
_WRITERS_TO_TRUST = 60
_USUAL_TYPING = 1
_TYPING_SHARE = 0.7
_USUAL_WORDING = 0.8
_EFFECT_OF_COLLEAGUES = 0.65


def owed_to_names(closeness: Array, habits: Array, candidates: Array) -> Array:
    """Rare words lift a pair above its habits. The larger that lift is beside the habits, the less
    of it is kept: min(lift, max(0, k x habits - lift)). Among few writers even a common topic is
    rare, so k grows with the candidates."""
    lift = np.maximum(closeness - habits, 0)
    k = _HABITS_TO_SPARE * candidates / (candidates + _WRITERS_TO_TRUST)
    return np.asarray(np.clip(2 * lift - k * habits, 0, lift))


def owed_to_typing(excess: Array) -> Array:
    """From the excess of a pair's closeness in typing over that in words."""
    return np.asarray(_TYPING_SHARE * np.maximum(excess - _USUAL_TYPING, 0))


def colleagues_effect(typing: Array) -> float:
    """From the same excess in a list's target trials. Where authors are known by their words far
    more than by their typing, each has a topic. An unlisted colleague would then be near one of
    them, even if no two on the list show it. It rises to the effect that reporters have."""
    return _EFFECT_OF_COLLEAGUES * float(np.clip(-typing.mean() / _USUAL_WORDING - 1, 0, 1))
