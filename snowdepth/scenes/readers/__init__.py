"""One module for each kind of file or product, which gives layers."""
