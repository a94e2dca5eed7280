{#
    Hooks that keep stg_airship__events equal to what a full refresh would build.
#}

{# After an upgrade of the tap has added columns, every event is staged again. #}
{% macro restage_if_columns_changed() %}
    {% set events = airship.loaded('events', airship.event_columns()) %}
    {% if is_incremental() %}
        {% set staged = adapter.get_columns_in_relation(this) | map(attribute='name') | list %}
        {% set wanted = get_columns_in_query(events) %}
        {% if staged | sort(case_sensitive=true) != wanted | sort(case_sensitive=true) %}
            drop table {{ this }} cascade;
            create table {{ this }} as {{ events }} limit 0;
        {% endif %}
    {% endif %}
{% endmacro %}


{# Events that were deleted from the loader's table, as for an erasure, leave the models too. #}
{% macro unstage_deleted_events() %}
    {% if is_incremental() %}
        delete from {{ this }} as staged
        where not exists (
            select 1 from {{ source('airship', 'events') }} as events where cast(events.id as text) = staged.id
        )
    {% endif %}
{% endmacro %}
