-- It was aborted, failed or reached its device, and only one that reached it can have been answered.
select *
from {{ ref('airship_deliveries') }}
where aborted::int + (rejected is true or bounced is true)::int + reached::int <> 1
    or (not reached and coalesce(opened, clicked, converted, unsubscribed) is not null)
