"""Training's subcommands. They import heavy libraries only once they run."""
