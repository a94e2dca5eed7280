"""What a project holds. Plain Python, for tests to arrange and inspect."""
