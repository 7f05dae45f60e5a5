"""The reasons that lngspark's own logic tells apart, and how each is worded for users.

Code compares members, and never their wording. A reader's account of a damaged file has no member:
it is only passed on.
"""

from enum import Enum, unique


@unique
class Reason(Enum):
    # Why an input row is skipped.
    NO_AUTHOR = (
        "has no author: put it in its author's sub-folder, or fill the table's author column"
    )
    REPEATED_ROW = "repeats an earlier row, which counts once"
    CONFLICTING_ID = "different texts have this id"
    REPEATED_TEXT = "the same author has this text already, so it counts once"
    SEVERAL_AUTHORS = "filed under more than one author, and a copy is no evidence of style"
    TOO_SHORT = "too short: under {least} characters"
    OUTSIDE_COLLECTION = "in no folder that the collection lists"

    # Why a verification problem is not scored.
    TOO_LITTLE_TEXT = "too little text: {chars} {side} characters, of at least {least}"

    # Why a screening does not claim a candidate.
    UNCALIBRATED = "uncalibrated: a ranking, with no claim that any listed author wrote this"
    LIKELY_UNLISTED = "rejected: the lead is more like an unlisted writer's"
    MINORITY_VOTE = "rejected: the first author has under half of the vote"
    WEAK_EVIDENCE = "weak evidence: the lead is too small for the false discovery rate"
    SHORTER_THAN_KNOWN = "too short to claim: much shorter than the known texts"
    OTHER_LANGUAGE = "another language: the known texts are not in this text's"
    NOT_FIRST = "not ranked first"

    def worded(self, **details: object) -> str:
        return self.value.format(**details)


REJECTIONS = frozenset({Reason.LIKELY_UNLISTED, Reason.MINORITY_VOTE})
"""These say that no listed author wrote a text. The others only withhold a claim."""
