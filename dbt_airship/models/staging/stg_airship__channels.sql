{{ config(materialized='ephemeral') }}

-- The loader sets `_sdc_deleted_at` on a channel that Airship no longer lists.
select *, coalesce(_sdc_deleted_at, _sdc_extracted_at, last_registered_at) as read_at
from ({{ airship.loaded('channels', {
    'channel_id': 'text',
    'device_type': 'text',
    'named_user_id': 'text',
    'email_address': 'text',
    'msisdn': 'text',
    'installed': 'boolean',
    'opt_in': 'boolean',
    'suppression_state': 'text',
    'last_registered_at': 'timestamp',
    'commercial_opted_in': 'timestamp',
    'commercial_opted_out': 'timestamp',
    'transactional_opted_in': 'timestamp',
    'transactional_opted_out': 'timestamp',
    'sms_opted_in': 'timestamp',
    'sms_opted_out': 'timestamp',
    '_sdc_extracted_at': 'timestamp',
    '_sdc_deleted_at': 'timestamp',
}) }}) as channels
