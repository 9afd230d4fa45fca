-- @inline
{# Reading them twice is quicker than storing them. #}
{% include "default/stages/lists/votes.sql" %}
