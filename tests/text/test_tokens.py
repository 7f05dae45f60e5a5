import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lngspark.text.tokens import tokenise


@pytest.mark.parametrize(
    "word", ["καλημέρα", "здра\u0301вствуй", "שָׁלוֹם", "नमस्ते", "don’t", "می\u200cخواهم"]
)
def test_marks_stay_in_their_word(word):
    tokens = tokenise([" ".join([word] * 300)])
    assert tokens.is_word.sum() == len(tokens.hashes) == 300


def test_words_numbers_marks_and_unspaced_scripts():
    found = tokenise(["“Don’t,” I said… 3.14 我们是。"]).strings()
    assert found == ['"', "Don't", ",", '"', "I", "said", *"...", "3", ".", "14", *"我们是。"]


def test_sentences():
    tokens = tokenise(["It is 3.14 now. Really?! See a.org today。好"])
    ends = [s for s, end in zip(tokens.strings(), tokens.ends_sentence, strict=True) if end]
    assert ends == [".", "!", "。", "好"]


def test_case_does_not_change_a_word():
    assert len(set(tokenise(["ΟΔΟΣ οδος Οδος"]).hashes)) == 1


PIECES = [
    "well-known",
    "don't",
    '"so"',
    "a",
    "words--more",
    " - ",
    "... ",
    "\n\n",
    "  ",
    "ναι",
    " ",
]


@given(st.lists(st.sampled_from(PIECES)).map(" ".join), st.integers(12, 40))
def test_what_software_does_changes_no_character(text, width):
    pretty = text.replace("'", "’").replace('"', "”").replace("--", "—").replace("...", "…")
    wrapped = textwrap.fill(text, width).replace("\n", "\r\n")
    assert len({tokenise([t]).codes.tobytes() for t in (text, pretty, wrapped)}) == 1


@given(st.lists(st.text(max_size=20), min_size=1, max_size=4))
def test_tokens_do_not_depend_on_neighbouring_texts(texts):
    alone = [token for text in texts for token in tokenise([text]).hashes]
    assert tokenise(texts).hashes.tolist() == alone
