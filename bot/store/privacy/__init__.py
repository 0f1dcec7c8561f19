"""Finding, exporting and erasing the stored data of one user, and the queue of erasure requests."""
