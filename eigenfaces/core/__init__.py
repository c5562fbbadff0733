"""What every stage stands on: recipes, arrays in blocks, linear algebra and the executor."""
