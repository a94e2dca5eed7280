{#
    Every column of a table that the tap has loaded. `needed` maps the columns that the models read to
    their types, which they get whatever the loader made of them. One that the table lacks is null, and
    a table that was never loaded has no rows.
#}
{% macro loaded(table, needed) -%}
    {%- set relation = source('airship', table) -%}
    {%- set present = {} -%}
    {%- for column in adapter.get_columns_in_relation(relation) -%}
        {%- do present.update({column.name: column.dtype | lower}) -%}
    {%- endfor -%}

    select
    {%- for name in present if name not in needed %}
        {{ adapter.quote(name) }},
    {%- endfor %}
    {%- for name, type in needed.items() %}
        {{ airship.as_type(adapter.quote(name) if name in present else 'null', present.get(name, ''), type) }}
            as {{ adapter.quote(name) }}{{ ',' if not loop.last }}
    {%- endfor %}
    {{ 'from ' ~ relation if present else 'where false' }}
{%- endmacro %}


{% macro as_type(value, actual, wanted) -%}
    {%- if wanted == 'timestamp' and 'with time zone' in actual -%}
        {#- A plain cast would give the time in the session's zone. -#}
        ({{ value }} at time zone 'UTC')
    {%- elif wanted == 'json' -%}
        cast({{ value }} as {{ 'jsonb' if target.type == 'postgres' else 'json' }})
    {%- elif wanted == 'text[]' and actual == 'jsonb' -%}
        case jsonb_typeof({{ value }}) when 'array' then array(select jsonb_array_elements_text({{ value }})) end
    {%- elif wanted == 'numeric' and target.type == 'duckdb' -%}
        {#- DuckDB's plain `numeric` keeps three decimals, and no type of its holds every number. -#}
        try_cast({{ value }} as decimal(38, 9))
    {%- else -%}
        cast({{ value }} as {{ wanted }})
    {%- endif -%}
{%- endmacro %}
