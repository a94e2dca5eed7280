"""Starting a plugin's command. It imports nothing heavy itself, so that it can set up before the SDK loads."""

import gc
import pkgutil

_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


def launch(plugin: str) -> None:
    """`plugin` is `module:Class`."""
    # Neither imports nor rows leave cycles worth finding, and looking costs a fifth of a short run.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    try:
        pkgutil.resolve_name(plugin).cli()
    except KeyboardInterrupt:  # During the imports, before the plugin has its own signal handlers.
        raise SystemExit(130) from None
    finally:
        gc.freeze()
