"""The self-join, its sums and the top k in native code. It holds no metric's formula.

    formula -> syntax -> recipe -> program (summing, scoring)      what to compute
    columns -> axis -> matrix                                      what to compute it on
    search -> halved, rowwise, ranked -> shortlists                the join and the ranking
    native -> compiler -> machine                                  from Python to machine code
    arithmetic -> emitter -> machine                               from a formula to machine code

`readiness` says whether it can run, and `recipe` whether it serves a formula. Both are cheap to
import. Only `compiler` imports Numba, for code that the cache lacks.
"""

from pathlib import Path

from sqlsim.cache import source_digest

SOURCE = source_digest(Path(__file__).parent)
