"""Each metric that we say matches another library, against that library itself."""

from itertools import permutations

import numpy as np
import pytest

from tests import reference
from tests.cases import random_ratings

ROWS = random_ratings(seed=5, users=14, items=17)


def as_matrix(of):
    """The ids of one axis, and their ratings as dense rows in which 0 is "not rated"."""
    users, user_index = np.unique([row[0] for row in ROWS], return_inverse=True)
    items, item_index = np.unique([row[1] for row in ROWS], return_inverse=True)
    matrix = np.zeros((len(users), len(items)))
    matrix[user_index, item_index] = [row[2] for row in ROWS]
    return (users.tolist(), matrix) if of == "users" else (items.tolist(), matrix.T)


def sparse(matrix):
    return pytest.importorskip("scipy.sparse").csr_matrix(matrix)


# A peer takes a matrix with one row for each entity, and returns their square table of scores.


def surprise(name, baselines=None, **options):
    def peer(matrix, of):
        library, pandas = pytest.importorskip("surprise"), pytest.importorskip("pandas")
        user_based = of == "users"
        by_user = matrix if user_based else matrix.T
        frame = pandas.DataFrame((u, i, by_user[u, i]) for u, i in np.argwhere(by_user))
        trainset = library.Dataset.load_from_df(frame, library.Reader()).build_full_trainset()
        model = library.KNNBaseline(
            sim_options={"name": name, "user_based": user_based, **options},
            bsl_options=baselines or {},
            verbose=False,
        ).fit(trainset)
        inner_id = trainset.to_inner_uid if user_based else trainset.to_inner_iid
        order = [inner_id(row) for row in range(len(matrix))]
        return model.sim[np.ix_(order, order)]

    return peer


def implicit(name, **options):
    def peer(matrix, of):
        model = getattr(pytest.importorskip("implicit.nearest_neighbours"), name)
        model = model(K=len(matrix), num_threads=1, **options)
        model.fit(sparse(matrix.T), show_progress=False)
        return model.similarity.toarray()

    return peer


def similaripy(name, **options):
    def peer(matrix, of):
        function = getattr(pytest.importorskip("similaripy"), name)
        scores = function(sparse(matrix), k=len(matrix), verbose=False, num_threads=1, **options)
        return scores.toarray()

    return peer


def scipy_correlation(name):
    def peer(matrix, of):
        function = getattr(pytest.importorskip("scipy.stats"), name)

        def correlate(a, b):
            x, y = a[a * b > 0], b[a * b > 0]
            return function(x, y).statistic if len(set(x)) > 1 and len(set(y)) > 1 else 0

        return np.array([[correlate(a, b) for b in matrix] for a in matrix])

    return peer


def scipy_distance(name):
    """1 / (1 + distance), over the overlap."""

    def peer(matrix, of):
        distance = getattr(pytest.importorskip("scipy.spatial.distance"), name)

        def score(a, b):
            return 1 / (1 + distance(a[a * b > 0], b[a * b > 0])) if a @ b else 0

        return np.array([[score(a, b) for b in matrix] for a in matrix])

    return peer


PEERS = {
    "surprise-pearson": ("pearson", {}, surprise("pearson")),
    "surprise-cosine": ("cosine", {}, surprise("cosine")),
    "surprise-msd": ("msd", {}, surprise("msd")),
    "surprise-min_support": ("msd", {"min_overlap": 4}, surprise("msd", min_support=4)),
    "surprise-pearson_baseline": ("pearson_baseline", {}, surprise("pearson_baseline")),
    "surprise-pearson_baseline-tuned": (
        "pearson_baseline",
        {"shrinkage": 7, "item_penalty": 2, "user_penalty": 5},
        surprise("pearson_baseline", {"reg_i": 2, "reg_u": 5}, shrinkage=7),
    ),
    "implicit-cosine": ("cosine", {"norms": "whole"}, implicit("CosineRecommender")),
    "implicit-tfidf": ("tfidf", {}, implicit("TFIDFRecommender")),
    "implicit-bm25": ("bm25", {}, implicit("BM25Recommender")),
    "implicit-bm25-tuned": ("bm25", {"k1": 3, "b": 0.4}, implicit("BM25Recommender", K1=3, B=0.4)),
    "similaripy-cosine": ("cosine", {"norms": "whole"}, similaripy("cosine")),
    "similaripy-jaccard": ("jaccard", {}, similaripy("jaccard", binary=True)),
    "similaripy-dice": ("dice", {}, similaripy("dice", binary=True)),
    "similaripy-cooccurrence": ("cooccurrence", {}, similaripy("dot_product", binary=True)),
    "similaripy-tversky": (
        "tversky",
        {"alpha": 0.8, "beta": 0.3},
        similaripy("tversky", alpha=0.8, beta=0.3, binary=True),
    ),
    "similaripy-asymmetric_cosine": (
        "asymmetric_cosine",
        {"alpha": 0.7},
        similaripy("asymmetric_cosine", alpha=0.7),
    ),
    "similaripy-rp3beta": ("rp3beta", {}, similaripy("rp3beta")),
    "similaripy-rp3beta-tuned": (
        "rp3beta",
        {"alpha": 0.8, "beta": 0.4},
        similaripy("rp3beta", alpha=0.8, beta=0.4),
    ),
    "similaripy-p3alpha": ("rp3beta", {"alpha": 0.8, "beta": 0}, similaripy("p3alpha", alpha=0.8)),
    "scipy-pearson": ("pearson", {}, scipy_correlation("pearsonr")),
    "scipy-spearman": ("spearman", {}, scipy_correlation("spearmanr")),
    "scipy-euclidean": ("euclidean", {}, scipy_distance("euclidean")),
    "scipy-manhattan": ("manhattan", {}, scipy_distance("cityblock")),
}


# implicit warns about a matrix format that it chose itself.
@pytest.mark.filterwarnings("ignore:Method expects CSR input")
@pytest.mark.parametrize("of", ["users", "items"])
@pytest.mark.parametrize("name", PEERS)
def test_the_engine_and_the_reference_match_the_peer(database, name, of):
    metric, params, peer = PEERS[name]
    ids, matrix = as_matrix(of)
    table = peer(matrix, of)
    theirs = {(ids[a], ids[b]): table[a, b] for a, b in permutations(range(len(ids)), 2)}
    assert any(theirs.values())
    # The peers write 0 where we have no row, and similaripy computes in 4-byte floats.
    undefined = dict.fromkeys(theirs, 0)
    expected = pytest.approx(theirs, rel=1e-5 if "similaripy" in name else 1e-9, abs=1e-12)

    scores = reference.scores(ROWS, metric, of, **params)
    assert undefined | {pair: score for pair, (score, _) in scores.items()} == expected

    rows = database.rows(database.ratings(ROWS).similarity(metric, of=of, **params).sql())
    assert undefined | {(a, b): score for a, b, score, _ in rows} == expected
