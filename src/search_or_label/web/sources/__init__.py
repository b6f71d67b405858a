"""The sources of links. A new one is a module here and a line in `gather.SOURCES`."""
