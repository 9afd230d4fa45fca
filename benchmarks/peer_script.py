"""What the user of another library runs from cron: python peer_script.py FILE PEER THREADS

It is as lean as we can make it: integer ids are indices, and nothing imports pandas or Arrow.
"""

import sys

import duckdb
import numpy as np
from scipy import sparse

file, peer, threads = sys.argv[1:]
connection = duckdb.connect(file, config={"threads": threads})
rows = connection.sql("SELECT item_id, user_id, rating::FLOAT AS rating FROM ratings").fetchnumpy()
items, ids = rows["item_id"], None
if items.dtype == object:
    numbers = {}
    items = [numbers.setdefault(item, len(numbers)) for item in items]
    ids = np.array(list(numbers), object)
ratings = sparse.csr_matrix((rows["rating"], (items, rows["user_id"])))

if peer == "similaripy":
    import similaripy

    top = similaripy.cosine(ratings, k=51, verbose=False, num_threads=int(threads)).tocoo()
else:
    from sparse_dot_topn import sp_matmul_topn

    unit = sparse.diags(ratings.power(2).sum(axis=1).A1.clip(min=1e-30) ** -0.5) @ ratings
    top = sp_matmul_topn(unit, unit.T.tocsr(), 51, n_threads=int(threads)).tocoo()

keep = (top.row != top.col) & (top.data != 0)
pairs = [each[keep] if ids is None else ids[each[keep]] for each in (top.row, top.col)]
found = {"id": pairs[0], "neighbour_id": pairs[1], "score": top.data[keep]}
connection.execute("CREATE OR REPLACE TABLE peer_top AS FROM found").close()
