{# No two rows agree in all of `columns`. Nulls agree with each other. #}
{% test one_row_for_each(model, columns) %}
    select {{ columns | join(', ') }} from {{ model }} group by {{ columns | join(', ') }} having count(*) > 1
{% endtest %}
