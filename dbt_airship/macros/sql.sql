{# `part` as a share of `whole`, or null where there is no whole. #}
{% macro rate(part, whole) -%}
    ({{ part }})::{{ 'double' if target.type == 'duckdb' else 'numeric' }} / nullif({{ whole }}, 0)
{%- endmacro %}


{# One text or a list of them, quoted for `in (...)`. #}
{% macro literals(texts) -%}
    {%- for text in ([texts] if texts is string else texts) -%}
        '{{ text | replace("'", "''") }}'{{ ', ' if not loop.last }}
    {%- else -%}
        null
    {%- endfor -%}
{%- endmacro %}


{# The channel of a device, whose type the event stream spells in capitals and the REST API does not. #}
{% macro channel_of(device_type) -%}
    case lower({{ device_type }})
        when 'web' then 'web'
        when 'email' then 'email'
        when 'sms' then 'sms'
        when 'open' then 'open_channel'
        else 'push'
    end
{%- endmacro %}


{# Of a group's rows, the `value` of the first in `order` that has one. #}
{% macro first(value, order) -%}
    (array_agg({{ value }} order by {{ order }}) filter (where {{ value }} is not null))[1]
{%- endmacro %}
