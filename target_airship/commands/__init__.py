"""The options that read no input. They write to standard error, as all but Singer messages do."""
