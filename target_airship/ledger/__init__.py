"""What the target has done and means to do, on SQLite or PostgreSQL."""
