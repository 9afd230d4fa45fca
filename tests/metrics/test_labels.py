"""A model's label tells it from every other, and gives the same model when it is read back."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sqlsim
from sqlsim.models.metric.definition import Definition, define
from tests.cases import TEXTBOOK

COUNTING = "-- @param by = 1\nSELECT n * {{ by }} AS score FROM pairs"
NUMBERS = st.floats(1, 1e20)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.sampled_from([None, "cosine", "tfidf", "jaccard"]),
    st.sampled_from(["users", "items"]),
    st.sampled_from(["ratings", "weights", "pairs"]),
    st.fixed_dictionaries(
        {},
        optional={
            "shrinkage": NUMBERS,
            "significance": st.none() | NUMBERS,
            "min_score": st.floats(-1, 1),
            "tuned": st.booleans(),
        },
    ),
)
def test_a_label_reads_back_as_the_same_model(name, of, kind, parameters):
    definition = define(name, of, kind, parameters)
    assert define(str(definition), of, kind, {}) == definition
    assert str(Definition.from_json(definition.to_json())) == str(definition)


def test_the_default_is_told_from_its_metric():
    default = define("default:damping=0.5", "users", "pairs", {})
    named = define("asymmetric_cosine:damping=0.5,shrinkage=20", "users", "pairs", {})
    assert str(named) == "asymmetric_cosine(damping=0.5, shrinkage=20)"
    assert str(default) == "asymmetric_cosine(damping=0.5, shrinkage=20, tuned=True)"
    assert default.parameters == named.parameters == {"damping": 0.5, "shrinkage": 20}


def test_a_copied_label_predicts_as_the_default_does():
    ratings = sqlsim.load(TEXTBOOK)
    default, copied, plain = (
        ratings.similarity(label).predict(1, 104)
        for label in (None, "agreement(shrinkage=10, tuned=True)", "agreement(shrinkage=10)")
    )
    assert default == copied != plain


def test_tuning_leaves_a_metrics_scores_alone():
    ratings = sqlsim.load(TEXTBOOK)
    plain, tuned = (ratings.similarity("pearson_baseline", tuned=on) for on in (False, True))
    assert tuned.neighbours(101) == plain.neighbours(101) != []


@pytest.mark.parametrize("name", ["cosine.sql", "mine (1).sql", "a=b/c.sql", "cosine", "m.txt"])
def test_a_users_file_is_labelled_by_its_path(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(COUNTING)
    for parameters in ({}, {"by": 2}):
        own = define(Path(name), "items", "ratings", parameters)
        assert own.formula.custom
        assert define(str(own), "items", "ratings", {}) == own


def test_a_stored_file_is_never_taken_for_the_built_in_of_its_name(tmp_path):
    (tmp_path / "cosine.sql").write_text(COUNTING)
    own = define(tmp_path / "cosine.sql", "items", "ratings", {})
    stored = Definition.from_json(own.to_json())
    assert str(stored) == "cosine.sql"
    assert stored.with_arguments("ratings") == (own.formula, {})


def test_keywords_go_on_top_of_a_label():
    chosen = define("cosine(norms='whole', min-overlap=2)", "items", "ratings", {"min_overlap": 3})
    assert chosen.parameters == {"norms": "whole", "min_overlap": 3}


@pytest.mark.parametrize("label", ["pearson(10)", "pearson:shrinkage=1,shrinkage=2"])
def test_a_mistyped_label(label):
    with pytest.raises(sqlsim.Error, match="NAME=VALUE"):
        define(label, "items", "ratings", {})
