"""The editor: an ephemeral panel whose forms change a library entry or a saved character."""
