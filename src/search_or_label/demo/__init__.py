"""The synthetic study that runs when the user names no other."""
