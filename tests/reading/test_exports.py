"""Small files in the shapes that real systems export."""

import io

import pytest

import sqlsim
from sqlsim import Error

NOTE = "Full name: A B\nTown: Hill, North\nLeave it at the door\nThanks a lot"


def pairs(result):
    return [row[:2] for row in result.rows]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(("orders", "repeats"), [(1, 1), (4, 1), (2, 70)])
def test_notes_may_run_over_lines_and_past_the_sample(stage_text, ending, orders, repeats):
    lines = [f'#100{n},,12" pan,"{NOTE * repeats}"\n' for n in range(orders)]
    text = "".join(["Name,Email,Lineitem name,Notes\n", *lines]).replace("\n", ending)
    found = stage_text(text, user="Name", item="Lineitem name")
    assert pairs(found) == [(f"#100{n}", '12" pan') for n in range(orders)]


def test_reviews_may_run_over_lines(stage_text):
    found = stage_text(f'user,item,rating,review\nann,tea,5,"{NOTE}"\nbob,cup,3,"{NOTE}"\n')
    assert found.rows == [("ann", "tea", 5), ("bob", "cup", 3)]
    assert found.staged.unused == ("review",)


@pytest.mark.parametrize("placeholder", ["NA", "NULL", "\\N", '"="""""'])
def test_a_placeholder_among_numbers_is_no_id(stage_text, placeholder):
    found = stage_text(f"user_id,item_id\n{placeholder},drill\n7,lead\n{placeholder},hat\n")
    assert (pairs(found), found.staged.left_out) == ([(7, "lead")], 2)


@pytest.mark.parametrize(
    "text",
    [
        "user,item,rating\nNA,tea,4\nZA,cup,3\nZA,pot,99\n",
        "".join(
            f'{{"user": "{user}", "item": "{item}", "rating": {rating}}}\n'
            for user, item, rating in [("NA", "tea", 4), ("ZA", "cup", 3), ("ZA", "pot", 99)]
        ),
    ],
)
def test_among_words_it_is_asked_about(stage_text, text):
    with pytest.raises(Error, match="'NA' may stand for no user"):
        stage_text(text, missing=99)
    assert pairs(stage_text(text, missing=["NA", 99])) == [("ZA", "cup")]
    assert pairs(stage_text(text, missing=["", 99])) == [("NA", "tea"), ("ZA", "cup")]


def test_books_with_no_isbn_are_not_one_book(stage_text):
    text = 'User,Book Id,ISBN,My Rating\nann,1,"=""01""",5\nann,2,"=""""",1\nann,3,"=""""",4\n'
    assert pairs(stage_text(text)) == [("ann", 1), ("ann", 2), ("ann", 3)]
    assert stage_text(text, item="ISBN").staged.left_out == 2


@pytest.mark.parametrize("name", ["Products", "Product"])
def test_a_cell_may_list_items(stage_text, name):
    text = f'Customer,Date,{name}\nann,2024-03-01,"tea, cup"\n\n# x\nbob,2024-03-02,"cup,pot"\n'
    with pytest.raises(Error, match='item_separator=","'):
        stage_text(text)
    found = stage_text(text, item_separator=",")
    assert pairs(found) == [("ann", "tea"), ("ann", "cup"), ("bob", "cup"), ("bob", "pot")]
    assert [time.day for time in found.times] == [1, 1, 2, 2]
    assert len(stage_text(text, item_separator="").rows) == 2
    with pytest.raises(Error, match="line 5: the time 'soon'"):
        stage_text(text.replace("2024-03-02", "soon"), item_separator=",")


def test_a_history_may_list_codes(stage_text):
    text = "User ID\tHistory\nU1\tN1 N2\nU2\tN3\n"
    with pytest.raises(Error, match='item_separator="space"'):
        stage_text(text, item="History")
    found = stage_text(text, item="History", item_separator="space")
    assert pairs(found) == [("U1", "N1"), ("U1", "N2"), ("U2", "N3")]


def test_titles_and_variants_are_no_lists(stage_text):
    items = ["Matrix, The", "Thing, The", "Cap, Red", "Hat, Red", "Green tea", "tea pot"]
    found = stage_text("user,item\n" + "".join(f'ann,"{item}"\n' for item in items))
    assert [item for _, item in pairs(found)] == items


@pytest.mark.parametrize(("name", "time"), [("t_dat", "2024-01-31"), ("played_at", 1706715000)])
def test_the_report_names_dates_that_were_not_used(name, time):
    text = f"{name},customer_id,article_id,phone\n{time},ann,coat,1234567890\n"
    with sqlsim.load(io.StringIO(text), rating=False) as ratings:
        assert ratings.report.unused == (name, "phone")
        assert [f'time="{name}"' in hint for hint in ratings.report.hints] == [True]


def test_words_in_the_third_column_may_be_the_items(stage_text):
    text = "ann,purchase,tea\nann,view,cup\n"
    with pytest.raises(Error, match="user=1 and item=3") as refused:
        stage_text(text)
    assert "missing" not in str(refused.value)
    assert pairs(stage_text(text, user=1, item=3)) == [("ann", "tea"), ("ann", "cup")]


def test_json_ids_are_tidied_and_stay_text(stage_text):
    text = '{"user": " 7", "item": "cafe\\u0301"}\n{"user": "7\\u00a0", "item": "caf\\u00e9 "}\n'
    assert pairs(stage_text(text)) == [("7", "caf\u00e9")] * 2


@pytest.mark.parametrize(
    "text", ["12 39 48\n39 41 170\n12 48 310\n", "48,12,39\n39,70,48\n12,39,70\n"]
)
def test_baskets_of_one_length_are_not_taken_for_ratings(stage_text, text):
    with pytest.raises(Error, match="baskets=True"):
        stage_text(text)
    assert len(stage_text(text, baskets=True).rows) == 9
    assert len(stage_text(text, baskets=False).rows) == 3
