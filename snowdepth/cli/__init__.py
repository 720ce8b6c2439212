"""The command line. Modules here import heavy libraries only once a command runs."""
