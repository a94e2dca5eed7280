"""Real-Time Data Streaming: a log of events, a query over it, and the feed that answers the query."""
