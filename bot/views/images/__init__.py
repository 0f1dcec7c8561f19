"""Pictures: the body diagram, the forecast chart, and the maps of boards and replays."""
