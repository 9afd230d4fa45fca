-- @inline
{# Reading them twice is quicker than storing them. #}
{% include "default/stages/votes.sql" %}
