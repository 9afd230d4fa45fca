"""Other recommenders, and two that need no model. Each makes lists from the table `train`."""

from importlib.util import find_spec

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.linalg import lapack
from threadpoolctl import threadpool_limits

PENALTY = 300
MOST_FOR_EASE = 20_000  # items: it holds items x items


def read(connection, table="train"):
    """Who has what, and the ids of the rows and the columns."""
    pairs = connection.sql(f"SELECT DISTINCT user_id, item_id FROM {table}").fetchnumpy()
    (users, rows), (items, columns) = (np.unique(c, return_inverse=True) for c in pairs.values())
    return sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, columns))), users, items


def fit_als(matrix):
    from implicit.als import AlternatingLeastSquares

    with threadpool_limits(1, "blas"):  # as implicit asks: it has threads of its own
        model = AlternatingLeastSquares(random_state=0)
        model.fit(matrix, show_progress=False)
    return model


def fit_ease(matrix):
    gram = (matrix.T @ matrix).astype(np.float64).toarray(order="F")
    gram[np.diag_indices_from(gram)] += PENALTY
    upper = lapack.dpotri(lapack.dpotrf(gram, overwrite_a=True)[0], overwrite_c=True)[0]
    diagonal = upper.diagonal().copy()
    weights = upper + upper.T
    weights /= -diagonal
    np.fill_diagonal(weights, 0)
    return weights


def als(connection, n):
    model = fit_als((data := read(connection))[0])
    return _listed(
        connection, n, data, lambda rows: model.user_factors[rows] @ model.item_factors.T
    )


def ease(connection, n):
    matrix, _, items = data = read(connection)
    if len(items) > MOST_FOR_EASE:
        return None
    weights = np.ascontiguousarray(fit_ease(matrix))
    return _listed(connection, n, data, lambda rows: matrix[rows] @ weights)


def slim(connection, n):
    import pandas as pd
    from lenskit.data import from_interactions_df
    from lenskit.knn import SLIMScorer
    from lenskit.training import TrainingOptions

    matrix, *_ = data = read(connection)
    pairs = pd.DataFrame(dict(zip(("user_id", "item_id"), matrix.nonzero(), strict=True)))
    model = SLIMScorer(l2_reg=PENALTY, max_nbrs=100)
    model.train(from_interactions_df(pairs), TrainingOptions())
    assert (np.diff(model.items.ids()) == 1).all()  # its columns are ours
    return _listed(connection, n, data, lambda rows: (matrix[rows] @ model.weights).toarray())


def popular(connection, n):
    return _alike_for_all(
        connection, n, "SELECT count(DISTINCT user_id) FROM train GROUP BY item_id"
    )


def trending(connection, n):
    """Each pair fades from its latest row, with a half-life of a hundredth of the data's span."""
    return _alike_for_all(
        connection,
        n,
        """SELECT sum(power(0.5, 100 * (present - latest) / span))
        FROM (SELECT item_id, max(happened) AS latest FROM train GROUP BY user_id, item_id),
            (SELECT max(happened) AS present, present - min(happened) AS span FROM train)
        GROUP BY item_id""",
    )


def _alike_for_all(connection, n, query):
    scores = np.array(connection.sql(f"{query} ORDER BY item_id").fetchall(), float).T
    return _listed(connection, n, read(connection), lambda rows: scores.repeat(len(rows), axis=0))


def _listed(connection, n, data, score):
    matrix, users, items = data
    best = []
    for rows in np.array_split(np.arange(len(users)), len(users) // 500 + 1):
        losses = -score(rows)
        losses[matrix[rows].nonzero()] = np.inf
        top = losses.argpartition(n)[:, :n]
        best.append(np.take_along_axis(top, np.take_along_axis(losses, top, 1).argsort(), 1))
    lists = {"user_id": users.repeat(n), "item_id": items[np.concatenate(best).ravel()]}
    connection.register("theirs", pa.table(lists | {"rank": np.tile(range(1, n + 1), len(users))}))
    return "theirs"


MODELS = {f"EASE (λ = {PENALTY})": ease, "implicit's ALS": als, "Most popular": popular}
if find_spec("lenskit"):  # it brings PyTorch, and so is no part of the peers extra
    MODELS = {f"LensKit's SLIM (λ = {PENALTY}, 100 neighbours)": slim} | MODELS
