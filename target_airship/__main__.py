"""The `target-airship` command."""

import gc

_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


def main() -> None:
    # Neither imports nor rows leave cycles worth finding, and looking costs a fifth of a short run.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    from target_airship.target import TargetAirship

    try:
        TargetAirship.cli()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
