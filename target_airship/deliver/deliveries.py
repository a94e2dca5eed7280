"""The one place where a sync's type and the kind of run choose how its changes travel."""

from target_airship.deliver.careful_courier import CarefulCourier, PersistentCourier
from target_airship.deliver.consent_courier import ConsentCourier
from target_airship.deliver.courier import Courier
from target_airship.deliver.delivery import Delivery, Route
from target_airship.deliver.list_rows import CHANGED_ROWS, EVERY_ROW
from target_airship.deliver.preview import ConsentsPreview, RequestsPreview, UploadPreview
from target_airship.deliver.upload import Upload
from target_airship.syncs.base import Content, RowSync, Sync
from target_airship.syncs.lists import ListSync


def delivery_for(sync: Sync, route: Route, *, is_endless: bool) -> Delivery:
    is_dry = route.config["dry_run"]
    if isinstance(sync, ListSync):
        rows = EVERY_ROW if sync.uploads_every_row else CHANGED_ROWS
        return UploadPreview(sync, route, rows) if is_dry else Upload(sync, route, rows)
    assert isinstance(sync, RowSync)
    if sync.content.has_consent:
        return ConsentsPreview(sync, route) if is_dry else ConsentCourier(sync, route)
    if is_dry:
        return RequestsPreview(sync, route)
    if sync.content is Content.MESSAGES or sync.holds_in_doubt:
        return PersistentCourier(sync, route) if is_endless else CarefulCourier(sync, route)
    return Courier(sync, route)
