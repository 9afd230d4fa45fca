-- MySQL's own steps of ratings.sql. The application's index is on its column as it is, and not on
-- the id that compares by its bytes. So for one user's list, that column is carried along.
WITH

_columns AS (
    {% set carried = "source." ~ source.user.column | quote ~ " AS user_as_indexed, " %}
    {{ default() | replace("SELECT", "SELECT " ~ carried if user is defined and user and source.user.merges else "SELECT", 1) }}
),

_source AS (
    {{ default() | replace("SELECT", "SELECT user_as_indexed," if user is defined and user and source.user.merges else "SELECT", 1) }}
)
