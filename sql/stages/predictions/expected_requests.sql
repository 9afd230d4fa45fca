-- What to expect of each request before hearing from neighbours.
{% set rows = "requests" %}
{% include "stages/predictions/expected.sql" %}
