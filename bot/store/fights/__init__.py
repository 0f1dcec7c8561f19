"""Fight persistence: records, the journal, undo patches, character claims and log reading."""
