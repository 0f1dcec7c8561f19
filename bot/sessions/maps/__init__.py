"""Work on a battle map that runs outside the event loop."""
