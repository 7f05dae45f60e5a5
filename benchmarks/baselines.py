"""What users would run in lngspark's place."""

from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pyarrow.parquet as pq
import scipy.sparse as sp
from sklearn.feature_extraction.text import HashingVectorizer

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
