{% if seeds %}
-- @once
{% endif %}
{% include "default/stages/own_values.sql" %}
