"""The streams that come from Airship's REST API. Each is declared as a `Table`, and `stream.py` reads any of them."""

from tap_airship_rtds.rest import audience, catalogues, reports

TABLES = {table.name: table for table in (*reports.TABLES, *audience.TABLES, *catalogues.TABLES)}
