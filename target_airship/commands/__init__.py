"""What the command line can ask for. All but Singer messages go to standard error."""
