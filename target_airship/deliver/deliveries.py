"""The one place where a sync's type and the kind of run choose how its changes travel."""

from target_airship.deliver.courier import Courier
from target_airship.deliver.delivery import Delivery, Route
from target_airship.deliver.preview import RequestsPreview, UploadPreview
from target_airship.deliver.upload import Upload
from target_airship.syncs.base import RowSync, Sync
from target_airship.syncs.lists import ListSync


def delivery_for(sync: Sync, route: Route, *, is_endless: bool) -> Delivery:
    is_dry = route.config["dry_run"]
    if isinstance(sync, ListSync):
        return UploadPreview(sync, route) if is_dry else Upload(sync, route)
    assert isinstance(sync, RowSync)
    return RequestsPreview(sync, route) if is_dry else Courier(sync, route, goes_on_after_doubt=is_endless)
