"""The rows of an evaluation: their labels, their measures by time, and how sure they are."""

import json
import os
import subprocess
from collections import Counter
from statistics import fmean

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

import sqlsim
from sqlsim.cli import main
from sqlsim.evaluation.tally import student_t
from tests.evaluation.shoppers import bare, by_name, day, items_by_user, measures, ndcg, purchases

N, CUT, EVENTS = 4, day(70), purchases()
PAST = [event for event in EVENTS if event[3] <= CUT]
OWNED = items_by_user(PAST)
LATER = items_by_user(event for event in EVENTS if event[1] not in OWNED.get(event[0], ()))
KNOWN = {user: items for user, items in LATER.items() if user in OWNED}
POOR = "jaccard(min_overlap=7)"  # which leaves some users with no list
RECTOOLS = """
import json, sys, pandas as pd
from rectools.metrics import NDCG, MeanInvUserFreq, Precision, Recall, CatalogCoverage, calc_metrics
n, *tables = json.load(sys.stdin)
lists, test, past = (
    pd.DataFrame(rows, columns=["user_id", "item_id", "rank"][: len(rows[0])]) for rows in tables
)
metrics = [Precision(n), Recall(n), NDCG(n, divide_by_achievable=True)]
metrics += [CatalogCoverage(n, normalize=True), MeanInvUserFreq(n)]
found = calc_metrics(dict(enumerate(metrics)), lists, test, past, past["item_id"].unique())
print(json.dumps([float(found[at]) for at in range(len(metrics))]))
"""


@pytest.fixture(scope="module")
def result():
    return sqlsim.load(bare(EVENTS)).evaluate(["recommender", None, POOR], at=CUT, n=N)


def lists_of(top):
    return {user: [each.item for each in top.recommend(user, n=N)] for user in KNOWN}


@pytest.fixture(scope="module")
def default_lists():
    return lists_of(sqlsim.load(bare(PAST)).similarity().build("top"))


def test_a_models_measures_are_those_of_one_built_on_the_past(result, default_lists):
    rows, learned = by_name(result), lists_of(sqlsim.load(bare(PAST)).recommender().build("top"))
    assert list(rows) == ["recommender", "default", POOR, "popular", "trending"]
    assert rows["default"][3:8] == pytest.approx(measures(default_lists, KNOWN, PAST, N))
    assert rows["recommender"][3:8] == pytest.approx(measures(learned, KNOWN, PAST, N))
    assert {row.users for row in result} == {len(KNOWN)}


@pytest.mark.skipif("RECTOOLS_PYTHON" not in os.environ, reason="needs RECTOOLS_PYTHON")
def test_the_measures_equal_those_of_rectools(result, default_lists):
    """It needs an older NumPy and pandas, and so a Python of its own."""
    lists = [(u, i, at) for u, items in default_lists.items() for at, i in enumerate(items, 1)]
    test, past = ([(u, i) for u in each for i in each[u]] for each in (KNOWN, OWNED))
    command, given = [os.environ["RECTOOLS_PYTHON"], "-c", RECTOOLS], [N, lists, test, past]
    theirs = json.loads(subprocess.check_output(command, input=json.dumps(given), text=True))
    assert by_name(result)["default"][3:8] == pytest.approx(theirs)


def test_the_baselines_on_known_and_on_new_users(result):
    latest = {(u, i): at for u, i, _, at in sorted(PAST, key=lambda event: event[3])}
    scores = {"popular": Counter(item for _, item in latest), "trending": Counter()}
    for (_, item), at in latest.items():
        newer = sum(other > at for other in latest.values()) / (len(latest) - 1)
        scores["trending"][item] += 0.5 ** (newer / 0.02)
    new = {user: items for user, items in LATER.items() if user not in OWNED}
    for name, score in scores.items():
        ranking = sorted(score, key=lambda item: (-score[item], item))
        for table, users in ((result, KNOWN), (result.new_users, new)):
            lists = {u: [i for i in ranking if i not in OWNED.get(u, ())][:N] for u in users}
            assert by_name(table)[name][3:8] == pytest.approx(measures(lists, users, PAST, N))


def test_with_repeats_a_users_own_items_are_a_baseline():
    again = by_name(sqlsim.load(bare(EVENTS)).evaluate(at=CUT, n=N, repeats=True))["again"]
    later, scores = items_by_user(event for event in EVENTS if event[3] > CUT), []
    for user in later.keys() & OWNED.keys():
        times = {i: {e[3] for e in PAST if e[:2] == (user, i)} for i in OWNED[user]}
        own = sorted(times, key=lambda i: (len(times[i]), max(times[i]), -i), reverse=True)
        scores.append(ndcg(own[:N], later[user], N))
    assert again.ndcg == pytest.approx(fmean(scores))


def test_the_report_says_what_was_left_out(result):
    again = {e[:2] for e in EVENTS if e[3] > CUT and e[1] in OWNED.get(e[0], ())}
    [found], new = result.rounds, len(LATER) - len(KNOWN)
    assert found[:4] == (CUT, sum(map(len, LATER.values())), len(KNOWN), new)
    assert found.repeats == len(again)
    for fact in (f"Cut at {CUT}", f"before: {len(again)}.", f"lists: {new}."):
        assert fact in str(result)


def test_intervals_and_standings_are_those_of_t_tests(result):
    frame = result.per_user().to_pandas().pivot(index="user", columns="predictor", values="ndcg")
    best = frame.mean().idxmax()
    assert set(frame.index) == KNOWN.keys()
    for row in result:
        own = frame[row.predictor]
        interval = stats.ttest_1samp(own, 0).confidence_interval()
        assert (row.ndcg - row.ndcg_margin, row.ndcg + row.ndcg_margin) == pytest.approx(interval)
        if row.predictor == best:
            assert row.ndcg_standing == "best"
        else:
            is_worse = stats.ttest_rel(own, frame[best]).pvalue < 0.05
            assert row.ndcg_standing == ("worse" if is_worse else "close")
    assert {row.ndcg_standing for row in result} == {"best", "close", "worse"}
    for freedom in (1, 2, 3, 5, 22, 1000):
        assert student_t(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=0.002)


def test_the_interval_of_an_rmse_is_that_of_drawing_users_again():
    result = sqlsim.load(purchases(count=1500)).evaluate(folds=2, only="ratings")
    frame = result.per_user().to_pandas().query("predictor == 'default'")
    users = frame.assign(squared=frame.rmse**2 * frame.ratings).groupby("user")
    totals = users[["squared", "ratings"]].sum().to_numpy()
    drawn = np.random.default_rng(0).choice(totals, (4000, len(totals))).sum(axis=1)
    spread = np.sqrt(drawn[:, 0] / drawn[:, 1]).std()
    assert result[0].rmse_margin == pytest.approx(
        stats.t.ppf(0.975, len(totals) - 1) * spread, rel=0.06
    )
    assert min(result, key=lambda row: row.rmse).rmse_standing == "best"


def test_each_row_of_a_grid_is_the_model_that_its_label_and_k_build():
    textbook = "asymmetric_cosine:damping=0.5"
    result = sqlsim.load(bare(EVENTS)).evaluate(
        [None, textbook], at=CUT, n=N, k=[2, 20], grid={"shrinkage": [20]}
    )
    rows, past = result[:-2], sqlsim.load(bare(PAST))
    assert len({(row.predictor, row.k) for row in rows}) == len({row.ndcg for row in rows}) == 4
    for row in rows:
        lists = lists_of(past.similarity(row.predictor).build("top", k=row.k))
        assert row[3:8] == pytest.approx(measures(lists, KNOWN, PAST, N))


def test_a_grid_gives_each_model_its_own_parameters_and_the_recommender_a_split_by_time():
    grid = {"penalty": [60], "shrinkage": [0, 5]}
    result = sqlsim.load(EVENTS).evaluate(["recommender", "cosine"], grid=grid, k=7)
    labels = ["recommender(penalty=60, k=7)", "cosine(shrinkage=0)", "cosine(shrinkage=5)"]
    assert [row.predictor for row in result[:3]] == labels
    assert result[0].rmse is None
    assert result.rounds[0].cut


def test_when_every_user_is_new_it_says_so():
    orders = [(at, item, 1, day(at)) for at in range(20) for item in (at % 3, at % 5)]
    result = sqlsim.load(bare(orders)).evaluate(split="time")
    assert (result[0].users, result[0].ndcg) == (0, None)
    assert 'split="basket"' in str(result)


def test_the_command(tmp_path):
    file = tmp_path / "orders.csv"
    file.write_text("user,item,time\n" + "".join(f"{u},{i},{at}\n" for u, i, _, at in EVENTS))
    options = "--at 2024-03-11 -m cosine --grid shrinkage=0,5 -k 2 -k 20 --format json".split()  # noqa: SIM905
    ran = CliRunner().invoke(main, ["evaluate", str(file), *options])
    assert [(row["predictor"], row["k"]) for row in json.loads(ran.stdout)][:4] == [
        (f"cosine(shrinkage={shrinkage})", k) for shrinkage in (0, 5) for k in (2, 20)
    ]
    assert "--repeats counts them" in ran.stderr


def test_online_retail_by_time(shared_data):
    lines = shared_data / "online-retail" / "order_lines.parquet"
    columns = {"user": "customer_id", "item": "sku", "time": "ordered_at"}
    ratings = sqlsim.load(lines, query="FROM file WHERE quantity > 0", **columns)
    popular = by_name(ratings.evaluate(split="time"))["popular"]
    assert (round(popular.ndcg, 3), popular.users) == (0.032, 1098)
