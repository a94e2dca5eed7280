"""Singer records or plain JSON, into Airship."""
