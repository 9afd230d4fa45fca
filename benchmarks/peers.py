"""Other libraries, from a table of ratings to a table of item neighbours.

Every choice favours the peer: Arrow in and out, 4-byte floats, integer ids used as indices as
they are, and no overlap or rank in the result.
"""

import io
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import duckdb
import numpy as np
import pyarrow as pa
from pyarrow import csv
from scipy import sparse

from benchmarks.bench import K, seconds


def similaripy(ratings, metric, threads):
    import similaripy

    options = {"k": K + 1, "verbose": False, "num_threads": threads}
    if metric == "bm25":
        return similaripy.dot_product(_bm25(ratings), **options)
    return getattr(similaripy, metric)(ratings, **options)


def implicit(ratings, metric, threads):
    from implicit.nearest_neighbours import all_pairs_knn

    weighted = {"cosine": _unit_rows, "bm25": _bm25}[metric](ratings).astype(np.float64)
    return all_pairs_knn(weighted.T.tocsr(), K + 1, show_progress=False, num_threads=threads)


def sparse_dot_topn(ratings, metric, threads):
    from sparse_dot_topn import sp_matmul_topn

    if metric == "rp3beta":
        left = _scaled(ratings, 1 / _totals(ratings))
        right = _scaled(left.T.tocsr(), 1 / _totals(ratings.T))
    else:
        left = {"cosine": _unit_rows, "bm25": _bm25}[metric](ratings)
        right = left.T.tocsr()
    return sp_matmul_topn(left, right, K + 1, n_threads=threads)


PEERS: dict[str, list[Callable]] = {  # those that can compute each metric
    "cosine": [similaripy, implicit, sparse_dot_topn],
    "jaccard": [similaripy],
    "bm25": [similaripy, implicit, sparse_dot_topn],
    "rp3beta": [similaripy, sparse_dot_topn],
}


@cache
def fastest(bench, data, metric):
    """The peer that takes least time over the matrix. They all read and write alike."""
    with bench.duckdb(data) as connection:
        ratings = read(connection, bench.threads, binary=metric == "jaccard")[0]

    def taken(peer):
        peer(ratings[:50], metric, bench.threads)  # to import it
        return seconds(partial(peer, ratings, metric, bench.threads))

    return min(PEERS[metric], key=taken)


def build(connection, peer, metric, threads):
    """Read `ratings`, and write the peer's neighbours to `peer_top`."""
    ratings, items, _ = read(connection, threads, binary=metric == "jaccard")
    found = peer(ratings, metric, threads).tocoo()
    keep = (found.row != found.col) & (found.data != 0)
    top = pa.table(
        {
            "id": ids_of(found.row[keep], items),
            "neighbour_id": ids_of(found.col[keep], items),
            "score": found.data[keep],
        }
    )
    if isinstance(connection, sqlite3.Connection):
        with connection:
            connection.execute("BEGIN")
            connection.execute("DROP TABLE IF EXISTS peer_top")
            connection.execute("CREATE TABLE peer_top (id, neighbour_id, score)")
            rows = zip(*(column.to_numpy().tolist() for column in top.columns), strict=True)
            connection.executemany("INSERT INTO peer_top VALUES (?, ?, ?)", rows)
            connection.execute("CREATE INDEX peer_top_id ON peer_top (id)")
    elif isinstance(connection, duckdb.DuckDBPyConnection):
        connection.register("found", top)
        connection.execute("CREATE OR REPLACE TABLE peer_top AS FROM found")
        connection.unregister("found")
    else:
        kind = "INTEGER" if items is None else 'TEXT COLLATE "C"'
        with connection.transaction():
            connection.execute("DROP TABLE IF EXISTS peer_top")
            connection.execute(
                f"CREATE TABLE peer_top (id {kind}, neighbour_id {kind}, score REAL)"
            )
            copy_in(connection, "peer_top", top)
            connection.execute("CREATE INDEX ON peer_top (id)")


def copy_in(postgres, table, rows):
    text = io.BytesIO()
    csv.write_csv(rows, text, csv.WriteOptions(include_header=False))
    with postgres.cursor().copy(f"COPY {table} FROM STDIN (FORMAT csv)") as copy:
        copy.write(text.getbuffer())


def recommend_all(connection, n, threads):
    """implicit's item-item lists, from `ratings` and `top`. It needs integer ids here."""
    from implicit.nearest_neighbours import ItemItemRecommender, NearestNeighboursScorer

    owned = read(connection, threads, binary=True)[0].T.tocsr().astype(np.float64)
    top = connection.sql("SELECT id, neighbour_id, score FROM top").fetchnumpy()
    model = ItemItemRecommender(K, threads)
    pairs = top["score"], (top["id"], top["neighbour_id"])
    model.similarity = sparse.csr_matrix(pairs, (owned.shape[1],) * 2)
    model.scorer = NearestNeighboursScorer(model.similarity)
    users = np.flatnonzero(np.diff(owned.indptr))
    items, scores = model.recommend(users, owned[users], n)
    lists = {"user_id": users.repeat(n), "item_id": items.ravel(), "score": scores.ravel()}
    connection.register("found", pa.table(lists))
    connection.execute("CREATE OR REPLACE TABLE peer_lists AS FROM found")


def read(connection, threads, binary=False):
    """The items-by-users matrix, with the ids of its rows and of its columns."""
    if isinstance(connection, sqlite3.Connection):
        cursor = connection.execute("SELECT item_id, user_id, rating FROM ratings")
        first = connection.execute("SELECT item_id, user_id FROM ratings").fetchone()
        kinds = ["O" if isinstance(each, str) else "i4" for each in first]
        rows = np.fromiter(cursor, ", ".join([*kinds, "f4"]))
        columns = [pa.chunked_array([rows[name]]) for name in rows.dtype.names]
    elif not isinstance(connection, duckdb.DuckDBPyConnection):
        query = "COPY ratings (item_id, user_id, rating) TO STDOUT (FORMAT csv, HEADER)"
        text = io.BytesIO()
        with connection.cursor().copy(query) as copy:
            text.writelines(copy)  # joining them would keep every row's buffer, at twice the time
        text.seek(0)
        options = csv.ConvertOptions(column_types={"rating": pa.float32()})
        columns = csv.read_csv(text, convert_options=options).columns
    else:
        rating = "1" if binary else "rating"
        query = f"SELECT item_id, user_id, {rating}::FLOAT FROM ratings"
        columns = connection.sql(query).to_arrow_table().columns
    with ThreadPoolExecutor(threads) as pool:
        (rows, items), (others, users) = pool.map(_indices, columns[:2])
    return sparse.csr_matrix((columns[2].to_numpy(), (rows, others))), items, users


def ids_of(indices, ids):
    return indices if ids is None else ids.take(indices)


def _indices(column):
    if pa.types.is_integer(column.type):
        return column.cast(pa.int32()).to_numpy(), None
    encoded = column.dictionary_encode().combine_chunks()
    return encoded.indices.to_numpy(), encoded.dictionary


def _totals(matrix):
    return np.asarray(matrix.sum(axis=1)).ravel().clip(min=1e-30)


def _with_values(matrix, values):
    return sparse.csr_matrix(
        (values.astype(np.float32), matrix.indices, matrix.indptr), matrix.shape
    )


def _scaled(matrix, by_row):
    return _with_values(matrix, matrix.data * np.repeat(by_row, np.diff(matrix.indptr)))


def _unit_rows(matrix):
    return _scaled(matrix, _totals(_with_values(matrix, matrix.data**2)) ** -0.5)


def _bm25(matrix, k1=1.2, b=0.75):
    sizes, lengths = np.diff(matrix.indptr), _totals(matrix)
    idf = np.log(np.count_nonzero(sizes)) - np.log1p(np.bincount(matrix.indices))
    discount = np.repeat(k1 * (1 - b + b * lengths / lengths[sizes > 0].mean()), sizes)
    weights = (idf * (k1 + 1)).astype(np.float32)[matrix.indices]
    return _with_values(matrix, weights * matrix.data / (discount + matrix.data))
