"""The self-join, its sums and the top k in native code. It holds no metric's formula.

    formula -> syntax -> recipe -> program (summing, scoring)      what to compute
    columns -> axis -> matrix                                      what to compute it on
    search -> halved or rowwise -> shortlists                      the join and the ranking

`recipe` says whether a formula is served, and is cheap to import. `search` imports Numba.
"""
