"""What a comparison is worth."""
