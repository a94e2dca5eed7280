version: 2

models:
  - name: airship_events
    description: One row for each event, with every column of the tap and these.
    columns:
      - name: person_id
        description: The named user; else the device's last named user; else the contact; else the device.
      - &journey_id
        name: journey_id
        description: The group of an automation, Sequence or local-time push; else the push.
      - {name: is_conversion, description: Whether the event is one of `airship_goals`.}
      - &channel
        name: channel
        description: "`push`, `web`, `email`, `sms`, `in_app`, `message_center` or `open_channel`."
      - name: action
        description: >
          What the event says of a message, in the same words on every channel: `send`, `silent_send`, `hold_out`,
          `abort`, `reject`, `deliver`, `bounce`, `open`, `prefetch`, `click` or `unsubscribe`. Null for other events.

  - name: airship_messages
    description: One row for each push or group that has a name, a title or a text.
    columns:
      - name: message_id
        description: Joins to `body_push_id` or `body_group_id`.
        data_tests: [unique, not_null]
      - {name: kind, description: "`push` or `group`."}
      - {name: name, description: The name that it was given in Airship.}
      - {name: title, description: Its title or subject.}
      - {name: text, description: Its text.}
      - {name: categories, description: Its campaign categories.}

  - name: airship_deliveries
    description: One row for each push, device and channel. An outcome is null where it could not have been seen.
    data_tests:
      - airship.one_row_for_each: {arguments: {columns: [send_id, channel]}}
    columns:
      - {name: send_id, description: The push and the device.}
      - *channel
      - {name: push_id, description: The push.}
      - &message_name
        name: message_name
        description: The push's name; else its journey's; else its title or text.
      - *journey_id
      - &journey_name
        name: journey_name
        description: The journey's name; else its title or text.
      - &variant_id
        name: variant_id
        description: The variant of an A/B test.
      - name: person_id
        description: The recipient, as in `airship_events`.
        data_tests: [not_null]
      - {name: device_channel, description: "The device, browser or address."}
      - {name: sent_at, description: "When Airship first tried it, in UTC."}
      - &sent_on
        name: sent_on
        description: The day of sending, in UTC.
      - {name: sent, description: "Airship sent it, or the app displayed it."}
      - {name: aborted, description: "Airship dropped it before sending, as at a message limit."}
      - {name: rejected, description: The push service refused it.}
      - {name: bounced, description: The email or SMS could not be delivered.}
      - {name: reached, description: "It was sent, and neither rejected nor bounced."}
      - {name: opened, description: It was opened.}
      - {name: clicked, description: "The notification, or a link or button in the message, was clicked."}
      - {name: unsubscribed, description: The email's unsubscribe link was used.}
      - {name: converted, description: Airship attributes a conversion to it.}
      - {name: conversion_value, description: The sum of those conversions' values.}

  - name: airship_engagement
    description: One row for each journey and variant.
    data_tests:
      - airship.one_row_for_each: {arguments: {columns: [journey_id, variant_id]}}
    columns:
      - *journey_id
      - *journey_name
      - *variant_id
      - &sends {name: sends, description: "One for each push and device. Silent pushes are left out."}
      - &people_reached
        name: people_reached
        description: "People with a send that was neither rejected nor bounced."
      - &people_opened {name: people_opened, description: "Those who opened it."}
      - &people_converted
        name: people_converted
        description: "Those with a conversion that Airship attributes to it."
      - &conversion_value {name: conversion_value, description: "The sum of those conversions' values."}
      - &open_rate
        name: open_rate
        description: "`people_opened` as a share of the people whose open could have been seen."
      - &conversion_rate
        name: conversion_rate
        description: "`people_converted` as a share of the people whose conversion could have been seen."
      - &people_clicked
        name: people_clicked
        description: "Those who clicked the notification, or a link or button in the message."
      - &click_rate
        name: click_rate
        description: "`people_clicked` as a share of the people whose click could have been seen."
      - &people_unsubscribed {name: people_unsubscribed, description: "Those who used an email's unsubscribe link."}
      - &unsubscribe_rate
        name: unsubscribe_rate
        description: "`people_unsubscribed` as a share of the people reached by email."
      - &aborts {name: aborts, description: "Sends that Airship dropped."}
      - &rejections {name: rejections, description: "Notifications that the push service refused."}
      - &rejection_rate {name: rejection_rate, description: "`rejections` as a share of the notifications tried."}
      - &bounces {name: bounces, description: "Emails and SMS that could not be delivered."}
      - &bounce_rate {name: bounce_rate, description: "`bounces` as a share of the emails and SMS sent."}

  - name: airship_engagement_by_journey
    description: One row for each journey.
    data_tests:
      - airship.one_row_for_each: {arguments: {columns: [journey_id]}}
    columns: [
      *journey_id, *journey_name, *sends, *people_reached, *people_opened, *people_converted, *conversion_value,
      *open_rate, *conversion_rate, *people_clicked, *click_rate, *people_unsubscribed, *unsubscribe_rate, *aborts,
      *rejections, *rejection_rate, *bounces, *bounce_rate
    ]

  - name: airship_engagement_by_message
    description: One row for each message and channel.
    data_tests:
      - airship.one_row_for_each: {arguments: {columns: [journey_id, message_name, channel]}}
    columns: [
      *journey_id, *journey_name, *message_name, *channel, *sends, *people_reached, *people_opened,
      *people_converted, *conversion_value, *open_rate, *conversion_rate, *people_clicked, *click_rate,
      *people_unsubscribed, *unsubscribe_rate, *aborts, *rejections, *rejection_rate, *bounces, *bounce_rate
    ]

  - name: airship_engagement_by_channel
    description: One row for each channel.
    data_tests:
      - airship.one_row_for_each: {arguments: {columns: [channel]}}
    columns: [
      *channel, *sends, *people_reached, *people_opened, *people_converted, *conversion_value, *open_rate,
      *conversion_rate, *people_clicked, *click_rate, *people_unsubscribed, *unsubscribe_rate, *aborts, *rejections,
      *rejection_rate, *bounces, *bounce_rate
    ]

  - name: airship_engagement_by_day
    description: One row for each day of sending and channel.
    data_tests:
      - airship.one_row_for_each: {arguments: {columns: [sent_on, channel]}}
    columns: [
      *sent_on, *channel, *sends, *people_reached, *people_opened, *people_converted, *conversion_value, *open_rate,
      *conversion_rate, *people_clicked, *click_rate, *people_unsubscribed, *unsubscribe_rate, *aborts, *rejections,
      *rejection_rate, *bounces, *bounce_rate
    ]

  - name: airship_uplift
    description: One row for each journey and variant that has a holdout.
    data_tests:
      - airship.one_row_for_each: {arguments: {columns: [journey_id, variant_id]}}
    columns:
      - *journey_id
      - *journey_name
      - *variant_id
      - {name: treated_people, description: People whose first send was this variant.}
      - {name: treated_rate, description: "The share of them who converted in time, attributed or not."}
      - {name: control_people, description: People who were held out of the journey.}
      - {name: control_rate, description: The share of them who converted in time.}
      - {name: uplift, description: The difference between the two rates.}
      - {name: relative_uplift, description: The difference as a share of `control_rate`; null if that is 0.}
      - {name: extra_people_converted, description: "`uplift` times `treated_people`."}
      - {name: standard_error, description: The standard error of `uplift`.}
      - name: is_small_sample
        description: On either side, fewer than `airship_min_outcomes` people converted, or fewer did not.
      - {name: is_significant, description: Whether `uplift` differs from 0 with 95% confidence; null for a small sample.}
      - {name: is_final, description: Whether everyone has had `airship_conversion_days` to convert.}

  - name: airship_consent
    description: One row for each device, browser or address, and each purpose.
    data_tests:
      - airship.one_row_for_each: {arguments: {columns: [device_channel, purpose]}}
    columns:
      - {name: device_channel, description: The channel ID.}
      - {name: purpose, description: "`notifications`, `sms`, or for email `commercial` or `transactional`."}
      - {name: channel, description: "`push`, `web`, `email` or `sms`."}
      - {name: address, description: The email address or phone number.}
      - {name: named_user_id, description: The last named user seen with it.}
      - {name: status, description: "`opted_in`, `opted_out`, `suppressed`, `uninstalled` or `unknown`."}
      - {name: as_of, description: The time of the latest evidence for that status.}

  - name: airship_subscriptions
    description: One row for each subscriber, scope and subscription list that an event has named.
    data_tests:
      - airship.one_row_for_each: {arguments: {columns: [subscriber_id, scope, list_id]}}
    columns:
      - {name: subscriber_id, description: The channel ID where `scope` is `device`; else the named user or contact.}
      - {name: scope, description: "`device`, or for a person `app`, `web`, `email` or `sms`."}
      - {name: list_id, description: The list.}
      - {name: list_name, description: "Its name, if the stream `subscription_lists` is loaded."}
      - {name: named_user_id, description: The named user in the latest change.}
      - {name: is_subscribed, description: Whether they are on the list.}
      - {name: as_of, description: The time of the latest evidence for that.}
