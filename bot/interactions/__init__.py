"""The command framework: handler declaration, dispatch, and the context that a handler receives."""
