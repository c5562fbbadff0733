"""The pictures that can be drawn. Free of matplotlib, so that `--help` starts at once."""

PLOTS = ("mean", "differences", "eigenfaces", "spectrum", "reconstruction", "match", "scatter")
EMBEDDINGS = ("components", "isomap", "lle", "laplacian")
