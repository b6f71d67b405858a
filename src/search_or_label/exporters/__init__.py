"""Writing the final tags as other tools read them."""
