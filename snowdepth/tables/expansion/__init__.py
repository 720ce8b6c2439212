"""What a stranger's bytes would expand to, found before they are decoded."""
