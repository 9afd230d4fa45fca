"""Baskets: one on each line, in lists, and as a matrix of ticks."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse

import sqlsim
from sqlsim import Error

BASKETS = [["rye bread"], ["milk", "egg", "rye bread"], ["egg", "milk"], ["oil"]]
LINES = "".join(",".join(basket) + "\n" for basket in BASKETS)
PADDED = pd.DataFrame([[*basket, None, None][:3] for basket in BASKETS])
ITEMS = ["egg", "milk", "oil", "rye bread"]
TICKED = pd.DataFrame([[item in basket for item in ITEMS] for basket in BASKETS], columns=ITEMS)
NAMED = TICKED.set_axis(list("abcd")).rename_axis("customer")


def baskets_in(result):
    assert (result.staged.has_rating, result.staged.left_out) == (False, 0)
    found = {}
    for basket, item, _ in result.rows:
        found.setdefault(basket, set()).add(item)
    return list(found.values())


def numbered(form):
    return "".join(form.format(7 + n, ",".join(basket)) for n, basket in enumerate(BASKETS))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (LINES, {}),
        (LINES.replace(",", "; ").replace("\n", "\r\n\r\n"), {}),
        ("# March\n" + LINES.replace("\n", ",,\n"), {}),
        ("Sales in March\n" + LINES, {"skip": 1}),
        (PADDED.to_csv(), {}),
        (PADDED.to_csv(index=False), {}),
        ("Item(s),Item 1,Item 2,Item 3\n" + numbered("{},{}\n"), {}),
        (numbered("{},{}\n"), {"user": 1}),
        (numbered("{},{}\n"), {"skip_columns": 1}),
        ("order,items\n" + numbered('{},"{}"\n'), {"item": "items"}),
        (pd.DataFrame({"items": BASKETS}).to_csv(), {"item": "items"}),
        ("\n".join(json.dumps({"items": basket}) for basket in BASKETS), {}),
        (json.dumps(BASKETS), {}),
        (NAMED.to_csv().replace("True", "yes").replace("False", "no"), {}),
        (TICKED.to_csv(), {}),
        (TICKED.astype(int).to_csv(index=False), {}),
    ],
)
def test_baskets_in_files(stage_text, text, options):
    assert baskets_in(stage_text(text, baskets=True, **options)) == list(map(set, BASKETS))


@pytest.mark.parametrize(
    "source",
    [
        BASKETS,
        list(map(set, BASKETS)),
        pd.Series(BASKETS),
        PADDED,
        pd.DataFrame({"order": [7, 8, 9, 10], "items": BASKETS}),
        pl.Series(BASKETS),
        [{"order": n, "total": 9.5, "items": basket} for n, basket in enumerate(BASKETS)],
        TICKED,
    ],
)
def test_baskets_in_python(stage, source):
    assert baskets_in(stage(source, baskets=True)) == list(map(set, BASKETS))


def test_a_basket_has_its_own_id_or_its_line(stage_text):
    assert stage_text("11 12\n\n13\n", baskets=True).rows == [
        (1, 11, None),
        (1, 12, None),
        (3, 13, None),
    ]
    assert stage_text("x,11,12\n", baskets=True, user=1).rows == [("x", 11, None), ("x", 12, None)]


@pytest.mark.parametrize(
    "text",
    [
        LINES,
        "oil,egg,milk\njam,bun\ntea\n",
        numbered("{},{}\n"),
        "21 22 23\n21 24\n22 23 24\n25\n",
        "21,22,23\n24,25,\n26,27,28\n",
        "1 2 3\n1 4\n2 3 4\n",
        "1 2\n3\n1 3\n",
        "21 22 23\n" * 9 + "21 24\n",
    ],
)
@pytest.mark.parametrize("options", [{}, {"header": False, "user": 1, "item": 2}])
def test_baskets_are_never_taken_for_ratings(stage_text, text, options):
    with pytest.raises(Error, match=r"one basket on each line.*baskets=True"):
        stage_text(text, **options)


def test_ratings_with_short_rows_still_load(stage_text, stage):
    assert stage_text("1,2,2\n1,3,\n").rows == [(1, 2, 2.0)]
    assert stage_text("1,21,350\n1,22\n", baskets=False).rows == [(1, 21, 350.0)]
    with pytest.raises(Error, match="baskets=True"):
        stage([[21, 22, 23], [21, 24]])


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (numbered('{},"{}"\n'), {"user": 1}, "has one item.*item="),
        ("order,items\n7,egg,oil\n", {}, "header=True"),
        ("Sales in March\n\n" + LINES, {}, "may be a title.*skip=2"),
        (LINES, {"rating": 3}, "reads only items"),
        ("egg,9.78014E+12\n", {}, "line 1.*rounded"),
    ],
)
def test_doubtful_baskets_are_refused(stage_text, text, options, message):
    with pytest.raises(Error, match=message):
        stage_text(text, baskets=True, **options)


@pytest.mark.parametrize(
    ("yes", "no", "options"),
    [
        ("1", "0", {}),
        ("1.0", "0.0", {"missing": 0}),
        ("1", "0", {"rating": False}),
        ("1.000000e+00", "0.000000e+00", {}),
        ("TRUE", "FALSE", {}),
        ("1", "", {}),
        ("yes", "no", {"wide": "users"}),
        ("t", "?", {"wide": "users"}),
    ],
)
def test_only_a_tick_is_a_purchase(stage_text, yes, no, options):
    text = NAMED.to_csv().replace("True", yes).replace("False", no)
    assert baskets_in(stage_text(text, **options)) == list(map(set, BASKETS))


def test_a_ticked_first_column_is_no_id(stage_text):
    assert baskets_in(stage_text("a,b,c\n1,0,1\n0,1,0\n", wide="users")) == [{"a", "c"}, {"b"}]


def test_ticks_in_python(stage):
    for frame in (NAMED, NAMED.astype(int), NAMED.astype(float), TICKED):
        assert baskets_in(stage(frame, wide="users")) == list(map(set, BASKETS))
    for matrix in (TICKED.to_numpy(), np.array(TICKED, int), scipy.sparse.csr_array(TICKED)):
        assert baskets_in(stage(matrix, wide="users")) == [{3}, {0, 1, 3}, {0, 1}, {2}]


def test_zero_can_be_a_rating_beside_one(stage_text):
    assert len(stage_text(NAMED.astype(int).to_csv(), missing="").rows) == 16


def test_the_scores_of_a_ticked_matrix():
    with sqlsim.load(NAMED.astype(int)) as ratings:
        jaccard = ratings.similarity("jaccard")
        assert jaccard.between("egg", "rye bread") == pytest.approx(1 / 3)
        assert jaccard.between("egg", "oil") is None
