"""One engine for every sync type: stage → plan → guard → deliver → settle."""
