"""What users would run in lngspark's place."""

import re
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import scipy.sparse as sp
from sklearn.feature_extraction.text import HashingVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

CORES = 2


def hashed_profiles(texts):
    """The profile baseline."""
    return HashingVectorizer(analyzer="char", ngram_range=(3, 5)).transform(texts)


def sparse_profiles(texts):
    """The profile baseline's work with the three lengths kept apart, as the pairs need them."""
    return [
        HashingVectorizer(analyzer="char", ngram_range=(n, n), dtype=np.float32).transform(texts)
        for n in (3, 4, 5)
    ]


def cut_rows(matrix, size=1000):
    kept = np.zeros(matrix.nnz, bool)
    for start, stop in zip(matrix.indptr, matrix.indptr[1:], strict=False):
        kept[start + np.argsort(-np.abs(matrix.data[start:stop]), kind="stable")[:size]] = True
    matrix.data[~kept] = 0
    matrix.eliminate_zeros()
    return matrix


def dot_products(questioned, known_transposed):
    """The pair baseline: three CSR products. Returns each text's best sum."""
    best = []
    for start in range(0, questioned[0].shape[0], 500):
        pairs = zip(questioned, known_transposed, strict=True)
        products = [ours[start : start + 500] @ theirs for ours, theirs in pairs]
        best.append(sum(product.toarray() for product in products).argmax(axis=1))
    return np.concatenate(best)


def _cut_profiles(texts):
    return [cut_rows(matrix) for matrix in sparse_profiles(texts)]


def profiles_and_pairs(texts_path, authors_path):
    """Both baselines doing their part of an exhaustive screening, in two processes."""
    texts, known = (pq.read_table(path)["text"].to_pylist() for path in (texts_path, authors_path))
    with ProcessPoolExecutor(CORES) as pool:
        parts = pool.map(_cut_profiles, _halves(known) + _halves(texts))
        known_parts = [next(parts) for _ in range(CORES)]
        transposed = [sp.vstack(matrices).T.tocsr() for matrices in zip(*known_parts, strict=True)]
        return np.concatenate(list(pool.map(dot_products, parts, [transposed] * CORES)))


def _halves(items):
    size = -(-len(items) // CORES)
    return [items[start : start + size] for start in range(0, len(items), size)]


def screening(texts_path, authors_path, out_path, top=10):
    """The screening baseline: tf-idf and a matrix product, Parquet in and Parquet out."""
    asked, known = pq.read_table(texts_path), pq.read_table(authors_path)
    texts, known_texts = asked["text"].to_pylist(), known["text"].to_pylist()
    vectoriser = TfidfVectorizer(
        analyzer="char", ngram_range=(4, 4), max_features=3000, dtype=np.float32
    )
    vectoriser.fit(known_texts[:: max(1, len(known_texts) // 2000)])
    with ProcessPoolExecutor(CORES) as pool:
        parts = list(pool.map(vectoriser.transform, _halves(known_texts) + _halves(texts)))
    names = known["author"].combine_chunks().dictionary_encode()
    members = sp.csr_array(
        (np.ones(len(known), np.float32), (names.indices, np.arange(len(known))))
    )
    authors = normalize((members @ sp.vstack(parts[:CORES])).toarray())
    rows, best = sp.vstack(parts[CORES:]).tocsr(), []
    for start in range(0, len(texts), 2000):
        scores = rows[start : start + 2000].toarray() @ authors.T
        leaders = np.argpartition(scores, -top, axis=1)[:, -top:]
        best.append(
            np.take_along_axis(leaders, np.argsort(-np.take_along_axis(scores, leaders, 1)), 1)
        )
    results = {
        "doc_id": asked["doc_id"].take(np.repeat(np.arange(len(texts)), top)),
        "rank": np.tile(np.arange(1, top + 1), len(texts)),
        "author": names.dictionary.take(np.concatenate(best).ravel()),
    }
    pq.write_table(pa.table(results), out_path)


def floor(known, asked, probes=1000):
    """What a few lines give: the cosine of tf-idf character 4-grams, standardised for each text and
    then for each author, by how other authors' posts score with them."""
    texts = {}
    for row in known:
        texts.setdefault(row["author"], []).append(row["text"])
    vectoriser = TfidfVectorizer(
        analyzer="char", ngram_range=(4, 4), lowercase=False, sublinear_tf=True, dtype=np.float32
    )
    authors = vectoriser.fit_transform(_own_words(own) for own in texts.values()).T.tocsr()
    others = [_own_words(own)[:2750] for own in list(texts.values())[:probes]]
    rows = vectoriser.transform([*others, *(_own_words([row["text"]]) for row in asked)])
    scores = np.vstack(
        [(rows[i : i + 200] @ authors).toarray() for i in range(0, rows.shape[0], 200)]
    )
    np.fill_diagonal(scores[: len(others)], np.nan)
    scores = (scores - np.nanmean(scores, 1)[:, None]) / (np.nanstd(scores, 1)[:, None] + 1e-9)
    usual, scores = np.split(scores, [len(others)])
    scores = (scores - np.nanmean(usual, 0)) / (np.nanstd(usual, 0) + 1e-9)
    return np.array(list(texts))[scores.argmax(axis=1)]


def _own_words(texts):
    """Without retweets and links."""
    return re.sub(r"(?m)^RT @.*|https?://\S+", "", "\n".join(texts))


def attribution(known_texts, known_authors, texts):
    """The attribution baseline."""
    vectoriser = TfidfVectorizer(
        analyzer="char", ngram_range=(3, 4), lowercase=False, min_df=3, sublinear_tf=True
    )
    return make_pipeline(vectoriser, LinearSVC()).fit(known_texts, known_authors).predict(texts)
