"""The ways in which changes travel: as requests, as one upload, or not at all in a dry run."""
