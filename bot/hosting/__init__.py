"""Process lifecycle and administration: the server, locks, logging, backups and diagnostics."""
