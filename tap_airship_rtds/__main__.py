"""The `tap-airship-rtds` command."""

from airship_plugin.launch import launch


def main() -> None:
    launch("tap_airship_rtds.tap:TapAirshipRTDS")


if __name__ == "__main__":
    main()
