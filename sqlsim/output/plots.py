"""Pictures of results. Each function gives a Matplotlib figure."""

from __future__ import annotations

import math
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlsim.errors import Error
from sqlsim.output.display import shown
from sqlsim.output.extras import optional
from sqlsim.output.labels import are_for, title_of
from sqlsim.output.writers import Target, replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Titles = Mapping[Any, str] | None

EXTRA = "'.[plot]' in a clone of sqlsim"
PICTURES = ("png", "svg", "pdf")
BLUE, GREY, BLANK = "#2166ac", "#999999", "#d9d9d9"
LONGEST_LABEL = 32
MOST_ANNOTATED = 15
MOST_NAMED = 25  # of a scatter plot's points
BASELINES = ("baseline", "popular", "trending", "again")
MEASURES = {
    "rmse": "RMSE (lower is better)",
    "mae": "MAE (lower is better)",
    "ndcg": "nDCG (higher is better)",
    "precision": "Precision (higher is better)",
    "recall": "Recall (higher is better)",
    "coverage": "Coverage of the items",
    "novelty": "Novelty in bits",
}
STYLE = {
    "text.parse_math": False,  # a title such as "$9.99" is no formula
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def heatmap(matrix: Sequence[Any], labels: Titles = None, title: str = "") -> Figure:
    """A `Similarity.matrix`, with similar ids side by side. Undefined scores are grey."""
    import numpy as np

    scores = np.array([row[1:] for row in matrix], dtype=float)
    if np.isnan(scores).all():
        raise Error("No two of these ids have a score. Choose ids that share ratings.")
    order = _clustered(np.nan_to_num(scores))
    scores, names = scores[np.ix_(order, order)], [_name(matrix[at][0], labels) for at in order]
    top, is_signed = float(np.nanmax(abs(scores))) or 1.0, np.nanmin(scores) < 0
    side = min(3 + 0.25 * len(names) + 0.05 * max(map(len, names)), 30)
    with _figure(side + 1, side) as figure:
        axes = figure.subplots()
        axes.set(facecolor=BLANK, title=title)
        axes.spines[:].set_visible(False)
        image = axes.imshow(
            scores, "RdBu" if is_signed else "Blues", vmin=-top if is_signed else None, vmax=top
        )
        axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(names)), names)
        axes.tick_params(length=0, labelsize=9)
        figure.colorbar(image, shrink=0.6, label="score")
        for (row, column), score in np.ndenumerate(scores) if len(names) <= MOST_ANNOTATED else ():
            if not math.isnan(score):
                text = f"{score:.2f}" if top < 10 else f"{score:.3g}"
                colour = "white" if abs(score) > 0.6 * top else "black"
                axes.text(column, row, text, ha="center", va="center", size=7, color=colour)
    return figure


def scatter(explanation: Any, labels: Titles = None) -> Figure:
    """The shared ratings of an `Explanation`. A point's area is the number of ratings on it."""
    sharers = defaultdict(list)
    for id, a, b, *_ in explanation.shared:
        sharers[a, b].append(id)
    points = {point: len(ids) for point, ids in sharers.items()}
    if not points:
        raise Error(
            f"There is nothing to plot: {explanation.undefined_because}. Choose another pair."
        )
    xs, ys = zip(*points, strict=True)
    most, low, high = max(points.values()), min(xs + ys), max(xs + ys)
    margin = (high - low) / 10 or 1
    # Users and items may have the same ids, and titles are most often the items'.
    is_users = explanation.of == "users"
    titles_points = not are_for(explanation.of, labels) or (
        is_users
        and are_for("items", labels)
        and any(title_of(each[0], labels or {}) for each in explanation.shared)
    )
    of_points, of_axes = (labels, None) if titles_points else (None, labels)
    caption = "Rating by user {}" if is_users else "Rating of {}"
    limits = (low - margin, high + margin)
    score = "undefined" if explanation.score is None else shown(explanation.score)
    with _figure(5.5, 5.5) as figure:
        axes = figure.subplots()
        axes.plot(limits, limits, color=BLANK, zorder=0)
        areas = [count * min(100, 900 / most) for count in points.values()]
        axes.scatter(xs, ys, areas, BLUE, alpha=0.45, linewidths=0)
        for point, count in points.items():
            if count > 1:
                axes.annotate(str(count), point, ha="center", va="center", size=8)
            if explanation.overlap <= MOST_NAMED:
                names = "\n".join(_name(id, of_points) for id in sharers[point])
                # Points in a row take turns above and below, to keep out of each other's way.
                is_below = sum(x < point[0] and y == point[1] for x, y in points) % 2
                rise, edge = (-9, "top") if is_below else (9, "bottom")
                axes.annotate(
                    names, point, (0, rise), "data", "offset points", ha="center", va=edge, size=8
                )
        axes.set(xlim=limits, ylim=limits, aspect="equal")
        axes.set_xlabel(caption.format(_name(explanation.a, of_axes)))
        axes.set_ylabel(caption.format(_name(explanation.b, of_axes)))
        shared = f"{explanation.overlap:,} shared {'item' if is_users else 'user'}"
        axes.set_title(f"{explanation.metric}: {score}\n{shared}{'s' * (explanation.overlap > 1)}")
    return figure


def evaluation(results: Sequence[Any]) -> Figure:
    """The rows of `Ratings.evaluate`, with a panel for each measure, and the 95% intervals."""
    names = [row.predictor + (f", k={row.k}" if row.k else "") for row in results]
    colours = [GREY if name in BASELINES else BLUE for name in names]
    measures = [m for m in MEASURES if any(getattr(row, m) is not None for row in results)]
    if not measures:
        raise Error("This evaluation measured nothing, as no user has training and test rows.")
    across = min(len(measures), 3 if len(measures) == 5 else 4)
    down, margin = math.ceil(len(measures) / across), 0.075 * max(map(len, names))
    with _figure(1 + margin + 2.8 * across, down * (0.9 + 0.35 * len(names))) as figure:
        panels = list(figure.subplots(down, across, sharey=True, squeeze=False).flat)
        for axes in panels[len(measures) :]:
            axes.set_visible(False)
        for axes, measure in zip(panels, measures, strict=False):
            values = [getattr(row, measure) for row in results]
            margins = [getattr(row, f"{measure}_margin", None) or 0 for row in results]
            lengths, intervals = [each or 0 for each in values], margins if any(margins) else None
            bars = axes.barh(range(len(names)), lengths, xerr=intervals, color=colours)
            axes.bar_label(
                bars, ["" if v is None else f"{v:.3f}" for v in values], padding=3, size=9
            )
            axes.set_title(MEASURES[measure], loc="left", size=10)
            axes.set_yticks(range(len(names)), names)
            axes.set(xticks=[], xmargin=0.25, ylim=(len(names) - 0.4, -0.6))
            axes.spines["bottom"].set_visible(False)
    return figure


def check(path: Target) -> str:
    """The picture's format, before any time is spent on what it shows."""
    optional("matplotlib", EXTRA)
    if (format := Path(path).suffix.lower()[1:]) not in PICTURES:
        raise Error(f"Cannot tell a format from {str(path)!r}. End it in .{', .'.join(PICTURES)}.")
    return format


def save(figure: Figure, path: Target) -> None:
    with replacing(path) as draft, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # once for each letter of a title
        figure.savefig(draft, format=check(path), dpi=130, bbox_inches="tight")


@contextmanager
def _figure(width: float, height: float) -> Iterator[Figure]:
    """Without pyplot, so that no window opens and the caller's settings stay as they are."""
    with optional("matplotlib", EXTRA).rc_context(STYLE):
        figure = optional("matplotlib.figure", EXTRA).Figure((width, height), layout="constrained")
        figure._repr_png_ = partial(_png, figure)  # a notebook draws only pyplot's by itself
        yield figure


def _png(figure: Figure) -> bytes:
    figure.savefig(picture := BytesIO(), format="png", bbox_inches="tight")
    return picture.getvalue()


def _clustered(scores: Any) -> list[int]:
    hierarchy = optional("scipy.cluster.hierarchy", EXTRA)
    distances = scores.max() - (scores + scores.T) / 2
    condensed = optional("scipy.spatial.distance", EXTRA).squareform(distances, checks=False)
    return list(
        hierarchy.leaves_list(hierarchy.linkage(condensed, "average", optimal_ordering=True))
    )


def _name(id: object, labels: Titles) -> str:
    name = shown(title_of(id, labels or {}, id))
    return name if len(name) <= LONGEST_LABEL else f"{name[: LONGEST_LABEL - 1]}…"
