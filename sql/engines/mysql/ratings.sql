-- MySQL's own steps of ratings.sql. The application's index is on its column as it is, and not on
-- the id that compares by its bytes. So for one user's list, that column is carried along.
WITH

_columns AS (
    {% set column = "source." ~ source.user.column | quote ~ " AS user_as_indexed" %}
    {% set is_carried = user is defined and user and source.user.merges %}
    {{ default() | replace("SELECT", "SELECT " ~ column ~ "," if is_carried else "SELECT", 1) }}
),

_evidence AS (
    {% set column = "source." ~ source.user.column | quote ~ " AS user_as_indexed" %}
    {% set is_carried = user is defined and user and source.user.merges %}
    {{ default() | replace("SELECT", "SELECT " ~ column ~ "," if is_carried else "SELECT", 1) }}
),

_source AS (
    {% set column = "user_as_indexed" %}
    {% set is_carried = user is defined and user and source.user.merges %}
    {{ default() | replace("SELECT", "SELECT " ~ column ~ "," if is_carried else "SELECT", 1) }}
)
