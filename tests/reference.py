"""Every metric in plain Python, straight from its definition, sharing nothing with `sql/`.

Ratings are read as the decimals they print as, and held as fractions. So "constant" and "a norm of
0" are decided exactly, and no square overflows.
"""

from collections import defaultdict
from fractions import Fraction
from functools import cached_property
from itertools import permutations
from math import log, sqrt
from statistics import mean

NEED_RATINGS = {
    "agreement",
    "adjusted_cosine",
    "euclidean",
    "manhattan",
    "msd",
    "pearson",
    "pearson_baseline",
    "rmsd",
    "spearman",
}
REFUSE_NEGATIVES = {"bm25", "rp3beta", "tfidf"}
UNBOUNDED = {"asymmetric_cosine", "bm25", "cooccurrence", "lift", "rp3beta"}


class Ratings:
    """One rating for each (user, item), seen along one axis: entities are rated by raters."""

    def __init__(self, rows, of):
        self.of = of
        self.rated = any(len(row) > 2 for row in rows)
        self.cells = merge_repeats(rows)
        self.entities, self.raters = defaultdict(dict), defaultdict(dict)
        for cell, rating in self.cells.items():
            entity, rater = self.turn(*cell)
            self.entities[entity][rater] = self.raters[rater][entity] = rating

    def turn(self, first, second):
        """Turn (user, item) into (entity, rater), or back."""
        return (first, second) if self.of == "users" else (second, first)

    def transform(self, value):
        """The profiles, with each rating replaced by value(entity, rater, rating)."""
        return {
            entity: {rater: value(entity, rater, rating) for rater, rating in profile.items()}
            for entity, profile in self.entities.items()
        }

    @cached_property
    def by_user(self):
        return self.turn(self.entities, self.raters)[0]

    @cached_property
    def by_item(self):
        return self.turn(self.entities, self.raters)[1]


def merge_repeats(rows):
    """The latest rating of each pair where rows have a time, and otherwise the mean."""
    repeats = defaultdict(list)
    for row in rows:
        if None not in row[:3]:
            rating = Fraction(str(row[2])) if len(row) > 2 else Fraction(1)
            repeats[row[0], row[1]].append((*row[3:], rating))
    return {
        cell: max(seen)[-1] if len(seen[0]) > 1 else mean(rating for (rating,) in seen)
        for cell, seen in repeats.items()
    }


def overlap(a, b):
    """The two profiles cut down to the raters that they share."""
    shared = [rater for rater in a if rater in b]
    return {rater: a[rater] for rater in shared}, {rater: b[rater] for rater in shared}


def dot(a, b):
    return sum(a[rater] * b[rater] for rater in a if rater in b)


def whole_cosine(a, b):
    product, norms = Fraction(dot(a, b)), Fraction(dot(a, a)) * Fraction(dot(b, b))
    if norms == 0:
        return None
    return sqrt(product**2 / norms) * (1 if product >= 0 else -1)


def overlap_cosine(a, b):
    return whole_cosine(*overlap(a, b))


COSINES = {"whole": whole_cosine, "overlap": overlap_cosine}


def correlation(a, b):
    return whole_cosine(*map(centred, overlap(a, b)))


def centred(profile):
    centre = sum(profile.values()) / len(profile)
    return {rater: value - centre for rater, value in profile.items()}


def ranked(profile):
    ordered = sorted(profile.values())
    return {
        rater: ordered.index(value) + Fraction(ordered.count(value) + 1, 2)
        for rater, value in profile.items()
    }


# A metric takes the ratings and its parameters. It returns the profiles to compare, and the
# function that scores two of them, which gives None where the score is undefined.


def pearson(ratings):
    return ratings.entities, correlation


def spearman(ratings, ranks="overlap"):
    if ranks == "whole":
        return {entity: ranked(p) for entity, p in ratings.entities.items()}, correlation
    return ratings.entities, lambda a, b: correlation(*map(ranked, overlap(a, b)))


def cosine(ratings, norms=None):
    return ratings.entities, COSINES[norms or ("overlap" if ratings.rated else "whole")]


def adjusted_cosine(ratings, norms="overlap", subtract=None):
    if subtract is None:
        subtract = "global_mean" if ratings.of == "users" else "user_mean"
    global_mean = mean(ratings.cells.values())

    def value(entity, rater, rating):
        user, item = ratings.turn(entity, rater)
        if subtract == "user_mean":
            return rating - mean(ratings.by_user[user].values())
        if subtract == "item_mean":
            return rating - mean(ratings.by_item[item].values())
        return rating - (global_mean if subtract == "global_mean" else Fraction(str(subtract)))

    return ratings.transform(value), COSINES[norms]


def residuals(ratings, item_penalty=10, user_penalty=15):
    """Each (user, item)'s rating less its baseline, after ten alternating passes from 0."""
    global_mean = mean(ratings.cells.values())
    gap = {cell: float(rating - global_mean) for cell, rating in ratings.cells.items()}
    user_bias, item_bias = defaultdict(float), {}
    for _ in range(10):
        for item, users in ratings.by_item.items():
            total = sum(gap[user, item] - user_bias[user] for user in users)
            item_bias[item] = total / (item_penalty + len(users))
        for user, items in ratings.by_user.items():
            total = sum(gap[user, item] - item_bias[item] for item in items)
            user_bias[user] = total / (user_penalty + len(items))
    return {(u, i): gap[u, i] - user_bias[u] - item_bias[i] for u, i in gap}


def pearson_baseline(ratings, shrinkage=100, **penalties):
    residual = residuals(ratings, **penalties)

    def score(a, b):
        n, plain = len(a.keys() & b.keys()), overlap_cosine(a, b)
        return None if n == 1 or plain is None else plain * (n - 1) / (n - 1 + shrinkage)

    return ratings.transform(lambda entity, rater, _: residual[ratings.turn(entity, rater)]), score


def of_distance(distance):
    """The metric 1 / (1 + distance), given the distance of a list of differences."""

    def score(a, b):
        return 1 / (1 + distance([a[rater] - b[rater] for rater in a if rater in b]))

    return lambda ratings: (ratings.entities, score)


def of_counts(formula):
    """The metric formula(n, A, B, N), which ignores the ratings."""

    def metric(ratings, **params):
        def score(a, b):
            return formula(len(a.keys() & b.keys()), len(a), len(b), len(ratings.raters), **params)

        return ratings.entities, score

    return metric


def tversky(n, A, B, N, alpha=1, beta=1):
    return n / (n + alpha * (A - n) + beta * (B - n))


def loglikelihood(n, A, B, N, signed=True):
    cells = [(n, A, B), (A - n, A, N - B), (B - n, N - A, B), (N - A - B + n, N - A, N - B)]
    G = 2 * sum(k * log(k * N / (row * column)) for k, row, column in cells if k)
    return (1 - 1 / (1 + G)) * (-1 if signed and n * N < A * B else 1)


def asymmetric_cosine(ratings, alpha=0.5, damping=0, exponent=1):
    def score(a, b):
        X, Y = dot(a, a), dot(b, b)
        return dot(a, b) / (X**alpha * Y ** (1 - alpha)) if X and Y else None

    def value(entity, rater, rating):
        amount = abs(float(rating)) ** exponent * (-1 if rating < 0 else 1)
        return amount / len(ratings.raters[rater]) ** damping

    return ratings.transform(value), score


def idf(ratings, rater):
    return log(len(ratings.entities)) - log(1 + len(ratings.raters[rater]))


def tfidf(ratings, smooth=False):
    def value(entity, rater, r):
        smoothed = log(1 + len(ratings.entities) / len(ratings.raters[rater]))
        return sqrt(r) * (smoothed if smooth else idf(ratings, rater))

    return ratings.transform(value), whole_cosine


def bm25(ratings, k1=1.2, b=0.75):
    length = {entity: sum(profile.values()) for entity, profile in ratings.entities.items()}
    mean_length = mean(length.values())

    def value(entity, rater, r):
        if r == 0:
            return 0
        saturation = k1 * (1 - b + b * length[entity] / mean_length) + r
        return idf(ratings, rater) * r * (k1 + 1) / saturation

    return ratings.transform(value), dot


def rp3beta(ratings, alpha=1, beta=1):
    rater_total = {rater: sum(profile.values()) for rater, profile in ratings.raters.items()}

    def score(a, b):
        total_a, total_b = sum(a.values()), sum(b.values())
        if total_a == 0 or total_b**beta == 0:
            return None
        # No walk passes through a rater whose ratings are all 0.
        walks = [
            (a[rater] / total_a) ** alpha * (b[rater] / rater_total[rater]) ** alpha
            for rater in a
            if rater in b and rater_total[rater]
        ]
        return sum(walks) / total_b**beta

    return ratings.entities, score


def agreement(ratings):
    def score(a, b):
        n = len(a.keys() & b.keys())
        return n / sqrt(len(a) * len(b)) * (1 + (overlap_cosine(a, b) or 0) * n / (n + 1)) / 2

    return ratings.transform(lambda _, rater, r: r - mean(ratings.raters[rater].values())), score


METRICS = {
    "agreement": agreement,
    "pearson": pearson,
    "spearman": spearman,
    "cosine": cosine,
    "adjusted_cosine": adjusted_cosine,
    "pearson_baseline": pearson_baseline,
    "euclidean": of_distance(lambda gaps: sqrt(sum(gap**2 for gap in gaps))),
    "msd": of_distance(lambda gaps: mean(gap**2 for gap in gaps)),
    "rmsd": of_distance(lambda gaps: sqrt(mean(gap**2 for gap in gaps))),
    "manhattan": of_distance(lambda gaps: sum(map(abs, gaps))),
    "jaccard": of_counts(lambda n, A, B, N: n / (A + B - n)),
    "dice": of_counts(lambda n, A, B, N: 2 * n / (A + B)),
    "tversky": of_counts(tversky),
    "overlap_coefficient": of_counts(lambda n, A, B, N: n / min(A, B)),
    "cityblock": of_counts(lambda n, A, B, N: 1 / (1 + A + B - 2 * n)),
    "cooccurrence": of_counts(lambda n, A, B, N: n),
    "support": of_counts(lambda n, A, B, N: n / N),
    "confidence": of_counts(lambda n, A, B, N: n / A),
    "lift": of_counts(lambda n, A, B, N: n * N / (A * B)),
    "loglikelihood": of_counts(loglikelihood),
    "asymmetric_cosine": asymmetric_cosine,
    "tfidf": tfidf,
    "bm25": bm25,
    "rp3beta": rp3beta,
}

SETTINGS = [
    *((metric, {}) for metric in METRICS),
    ("spearman", {"ranks": "whole"}),
    ("cosine", {"norms": "whole"}),
    ("adjusted_cosine", {"subtract": "global_mean", "norms": "whole"}),
    ("adjusted_cosine", {"subtract": "user_mean", "norms": "whole"}),
    ("adjusted_cosine", {"subtract": "item_mean"}),
    ("adjusted_cosine", {"subtract": 3}),
    ("pearson_baseline", {"shrinkage": 3, "item_penalty": 2, "user_penalty": 5, "weighted": True}),
    ("tversky", {"alpha": 0.8, "beta": 0.3}),
    ("loglikelihood", {"signed": False}),
    ("asymmetric_cosine", {"alpha": 0.7, "damping": 0.5}),
    ("asymmetric_cosine", {"exponent": 0.1}),
    ("tfidf", {"smooth": True}),
    ("bm25", {"k1": 3, "b": 0.4}),
    ("rp3beta", {"alpha": 0.8, "beta": 0.4}),
    ("pearson", {"weighted": True}),
    ("confidence", {"shrinkage": 2, "min_score": 0.25}),
    (
        "pearson",
        {"min_overlap": 3, "weighted": True, "significance": 5, "shrinkage": 2, "min_score": -0.35},
    ),
]


def label(setting):
    """A setting as a test id, such as "cosine-norms=whole"."""
    metric, params = setting
    return "-".join([metric, *(f"{name}={value}" for name, value in params.items())])


def rounded(score):
    """Scores tie when they agree to 12 decimals, or to 12 significant digits above 1."""
    return round(score, 12) if abs(score) <= 1 else float(f"{score:.11e}")


def follows(rows, of, within=12):
    """As `scores`. A pair dates from its latest row, and g is 1 more than the pairs in between."""
    histories, found = defaultdict(dict), {}
    for user, item, _, time in sorted(row for row in rows if None not in row):
        entity, rater = (user, item) if of == "users" else (item, user)
        histories[rater][entity] = max(time, histories[rater].get(entity, time))
    for times in histories.values():
        for a, b in permutations(times, 2):
            gap = 1 + sum(times[a] < time < times[b] for time in times.values())
            if times[a] < times[b] and gap <= within:
                score, n = found.get((a, b), (0, 0))
                found[a, b] = score + 1 / gap, n + 1
    return found


def scores(
    rows, metric, of, *, min_overlap=1, weighted=False, significance=None, min_score=None, **params
):
    """{(id, neighbour_id): (score, overlap)} for rows of (user, item[, rating[, time]])."""
    if metric == "follows":
        return follows(rows, of, **params)
    ratings = Ratings(rows, of)
    # pearson_baseline shrinks in its own way, in place of the common one.
    shrinkage = 0 if metric == "pearson_baseline" else params.pop("shrinkage", 0)
    profiles, compare = METRICS[metric](ratings, **params)
    found = {}
    for a, b in permutations(profiles, 2):
        n = len(profiles[a].keys() & profiles[b].keys())
        score = compare(profiles[a], profiles[b]) if n >= max(min_overlap, 1) else None
        if score is None:
            continue
        score = float(score)
        if weighted:
            f = 1 - n / (len(ratings.raters) + 1)
            score = 1 - f * (1 - score) if rounded(score) >= 0 else -1 + f * (1 + score)
        if significance:
            score *= min(n, significance) / significance
        score *= n / (n + shrinkage)
        if min_score is None or rounded(score) >= min_score:
            found[a, b] = (score, n)
    return found


def neighbours(rows, metric, of, k=None, **params):
    """{id: [(neighbour_id, score, overlap), ...]}, best first, for every id that has a rating."""
    lists = {entity: [] for entity in Ratings(rows, of).entities}
    for (entity, neighbour), (score, n) in scores(rows, metric, of, **params).items():
        lists[entity].append((neighbour, score, n))
    return {
        entity: sorted(found, key=lambda row: (-rounded(row[1]), -row[2], row[0]))[:k]
        for entity, found in lists.items()
    }
