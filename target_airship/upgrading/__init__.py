"""From ledger format 1 to the present one."""
