"""Message primitives and formatting shared by all views."""
