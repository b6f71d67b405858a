"""Other tools' files, in and out: one module a tool."""
