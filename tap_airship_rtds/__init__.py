"""Airship's event stream as Singer records.

connection → body → lines → events → rows → shaping → records or batches → stdout

`reader` drives one stream along that path and `run` drives the readers. `position` is the bookmark,
`window` and `long_lines` notice lost events, `lag` a tap that falls behind, `reconnect` says when to try again
and `head` when the run has caught up.
`peek` asks Airship what the filtered stream cannot show.
"""
