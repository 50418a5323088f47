"""The `jointfair` command."""
