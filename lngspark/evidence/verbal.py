"""Likelihood ratios in words, on the scale that forensic science laboratories use."""

LEAST_SUPPORT = 0.3
"""A log10 LR nearer to 0 supports neither side."""
_SCALE = (
    (LEAST_SUPPORT, "no"),
    (1, "weak"),
    (2, "moderate"),
    (3, "moderately strong"),
    (4, "strong"),
    (6, "very strong"),
)


def in_words(log10_lr: float) -> str:
    strength = next((name for below, name in _SCALE if abs(log10_lr) < below), "extremely strong")
    if strength == "no":
        return "no support for either side"
    return f"{strength} support for {'the same author' if log10_lr > 0 else 'different authors'}"
