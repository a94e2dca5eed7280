"""From the columns of a record to values that Airship accepts. No I/O."""
