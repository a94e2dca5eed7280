{#
    PostgreSQL has no statistics on a table that dbt has just built, and guesses far too few rows. It then
    picks nested loops, whose time grows with the square of the events. Compiling the queries' long
    expressions to machine code also takes longer than running them.
#}
{% macro plan_for_whole_tables() %}
    {% if target.type == 'postgres' %}
        set local enable_nestloop = off;
        set local jit = off;
    {% endif %}
{% endmacro %}
