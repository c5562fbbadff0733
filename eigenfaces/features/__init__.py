"""From faces to rows of numbers: alignment and descriptors."""
