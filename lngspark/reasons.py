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
    NOTHING_OWN = "nothing is left of it without {what}"
    OUTSIDE_COLLECTION = "in no folder that the collection lists"

    # Why a verification problem is not scored.
    TOO_LITTLE_TEXT = "too little text: {chars} {side} characters, of at least {least}"

    # Why it is not decided.
    TOO_FEW_WORDS = "too little text to decide: {words} on one side, of at least {least}"
    TOO_WEAK = "the evidence is too weak to decide"
    NEEDS_BACKGROUND = "the evidence is too weak to decide: add a background, filed by author"
    RESTS_ON_NAMES = (
        "the evidence is too weak to decide, as it rests on rare words, such as names, which "
        "friends and colleagues share too"
    )
    RESTS_ON_TYPING = (
        "the evidence is too weak to decide, as it rests on a way of typing, which strangers can "
        "share too"
    )
    PARTLY_UNLIKE = (
        "the evidence is too weak to decide, as the texts are somewhat unlike the background's "
        "writers: give a background of their own kind"
    )
    UNLIKE_BACKGROUND = (
        "{sides} unlike the background's writers: give a background of other people's texts of the "
        "same genre, period and medium"
    )
    SET_ASIDE = "the background was set aside, and the score is without it"

    # Why a screening does not claim a candidate.
    UNCALIBRATED = (
        "uncalibrated: a ranking with no claim, which needs five or more authors and some 10,000 "
        "words among them, or for fusion, a background or model of other writers of their kind"
    )
    LIST_UNLIKE_BACKGROUND = (
        "uncalibrated: the listed authors are unlike the background's writers, so it can't show "
        "how strangers score: give a background of the same genre, period and medium"
    )
    LIKELY_UNLISTED = "rejected: the lead is more like an unlisted writer's"
    MINORITY_VOTE = "rejected: the first author has under half of the vote"
    WEAK_EVIDENCE = "weak evidence: the lead is too small for the false discovery rate"
    SHORTER_THAN_TRIALS = "too short to claim: the calibration starts at {least:,.0f} characters"
    RARE_KIND = (
        "a rare kind: the first author is unlike the background's writers and the other authors, "
        "so anyone who writes that way would lead: give a background of that kind"
    )
    OTHER_LANGUAGE = "another language: the known texts are not in this text's"
    NOT_FIRST = "not ranked first"
    COUNTS_COPIES = "copied: it has {what}, and this method counts them as evidence"
    HIDES_COPIES = "an old index: it can't show copied passages, so rebuild it to get claims"

    # Why a pair of accounts is not linked.
    WEAK_LINK = (
        "weak evidence: on a list like this, two people can be as alike, as friends and "
        "colleagues are"
    )
    FEW_ACCOUNTS = (
        "uncalibrated: a ranking with no claim, which needs eight or more accounts, or a "
        "background or model of other writers of their kind"
    )
    LINKS_NEED_FUSION = "uncalibrated: a ranking with no claim, which only fusion can make"
    SMALL_ACCOUNT = "too short to claim: an account has under 1,000 characters of its own"
    UNLIKE_ACCOUNTS = (
        "{sides} unlike the background's writers and the other accounts, which can make strangers "
        "look alike: give a background of their own kind"
    )

    # What else a result must say.
    LEFT_OUT = "left out {words} of {what}"
    ON_THE_LIST = "on the list: it is a known text, so it was compared with the list without it"
    BOUNDED = "bounded: the likelihood ratio is the furthest from 1 that validation can support"

    def worded(self, **details: object) -> str:
        return self.value.format(**details)


def counted_words(count: int) -> str:
    return f"{count:,} word{'s' * (count != 1)}"
