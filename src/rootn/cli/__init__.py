"""The `rootn` command. Each module in `commands` is imported only when it runs."""
