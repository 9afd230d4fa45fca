-- What would have been expected of each known rating.
{% set rows = "ratings" %}
{% include "stages/predictions/expected.sql" %}
