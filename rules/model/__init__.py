"""The immutable data model: sheets, fights, rulebooks, actions and events."""
