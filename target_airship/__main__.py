"""The `target-airship` command."""

from airship_plugin.launch import launch


def main() -> None:
    launch("target_airship.target:TargetAirship")


if __name__ == "__main__":
    main()
