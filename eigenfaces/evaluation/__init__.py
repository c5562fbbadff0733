"""Measuring recipes: protocols, the runner, and the measures. It draws nothing."""
