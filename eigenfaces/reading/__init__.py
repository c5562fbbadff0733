"""Files: images, folders, archives, lists and matrices, and who is in them."""
