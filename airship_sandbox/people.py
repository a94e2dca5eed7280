"""What people do by themselves, on their phones and in their inboxes. No API call is behind any of it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from airship_sandbox.clock import rest_time
from airship_sandbox.state.audience import Channel, NamedUser, sms_address

if TYPE_CHECKING:
    from airship_sandbox.airship import Airship


class People:
    """Each method raises `KeyError` for a user, list, address, number or push that the project lacks."""

    def __init__(self, airship: Airship) -> None:
        self._airship = airship

    def open(self, push_id: str, named_user_id: str | None = None) -> None:
        """Opens or clicks a message, on each device that got it: everyone's, or one user's."""
        push = {each.id: each for each in self._airship.pushes}[push_id]
        for delivery in self._airship.deliveries:
            if delivery.push_id == push_id and named_user_id in (None, delivery.named_user_id):
                self._airship.echo.opening(push, delivery)

    def subscribe(self, named_user_id: str, list_id: str, scopes: list[str] | None = None) -> None:
        """In a preference center. With no `scopes`, in all that the list has."""
        user = self._airship.named_users[named_user_id]
        change_subscriptions(self._airship, user, self._scopes(list_id, scopes), subscribe=[list_id])

    def unsubscribe(self, named_user_id: str, list_id: str, scopes: list[str] | None = None) -> None:
        user = self._airship.named_users[named_user_id]
        change_subscriptions(self._airship, user, self._scopes(list_id, scopes), unsubscribe=[list_id])

    def subscribe_to_email(self, address: str) -> None:
        channel, consent = self._date_consent(address, "commercial_opted_in")
        self._airship.echo.registration(channel, "update", consent)

    def unsubscribe_from_email(self, address: str) -> None:
        """By the link in a commercial email."""
        channel, consent = self._date_consent(address, "commercial_opted_out")
        self._airship.echo.subscription(channel, "link_unsubscribe", consent)
        self._airship.echo.compliance(
            channel, "registration", message_type="commercial", registration_type="unsubscribe"
        )

    def text_stop(self, msisdn: str, sender: str) -> None:
        channel = self._sms(msisdn, sender)
        channel.opt_out_of_sms(self._now())
        self._airship.echo.compliance(channel, "mobile_opt_out", inbound_message="STOP", keyword="STOP")

    def text_join(self, msisdn: str, sender: str) -> None:
        """Creates the channel if need be."""
        audience = self._airship.audience
        channel = audience.sms(msisdn, sender) or audience.add_channel(
            "sms", address=sms_address(msisdn, sender)
        )
        channel.opt_in_to_sms(self._now())
        self._airship.echo.compliance(channel, "mobile_opt_in", inbound_message="JOIN", keyword="JOIN")

    def deactivate_number(self, msisdn: str, sender: str) -> None:
        """The carrier reports that the number is out of use, and Airship suppresses its channel."""
        channel = self._sms(msisdn, sender)
        channel.registration["suppression_state"] = "carrier_deactivation"
        self._airship.echo.compliance(channel, "carrier_deactivation", action="suppressed")

    def reassign_number(self, msisdn: str, sender: str) -> None:
        """Somebody else has the number now, and Airship drops its channel."""
        channel = self._sms(msisdn, sender)
        self._airship.echo.compliance(channel, "rnd_scan", reassigned=True, action="uninstalled")
        self._airship.audience.drop(channel)

    def _scopes(self, list_id: str, chosen: list[str] | None) -> list[str]:
        return [
            each for each in self._airship.project.subscription_lists[list_id] if not chosen or each in chosen
        ]

    def _date_consent(self, address: str, name: str) -> tuple[Channel, dict[str, str]]:
        channel, consent = self._airship.audience.by_address[address], {name: self._now()}
        channel.registration |= consent
        return channel, consent

    def _sms(self, msisdn: str, sender: str) -> Channel:
        return self._airship.audience.by_address[sms_address(msisdn, sender)]

    def _now(self) -> str:
        return rest_time(self._airship.clock.now())


def change_subscriptions(
    airship: Airship,
    user: NamedUser,
    scopes: Iterable[str],
    subscribe: Iterable[str] = (),
    unsubscribe: Iterable[str] = (),
) -> None:
    for scope in scopes:
        before = user.lists_in(scope)
        for name in subscribe:
            user.subscriptions.setdefault(name, set()).add(scope)
        for name in unsubscribe:
            if others := user.subscriptions.pop(name, set()) - {scope}:
                user.subscriptions[name] = others
        after = user.lists_in(scope)
        airship.echo.subscription_lists(user.id, scope, after - before, before - after, after)
