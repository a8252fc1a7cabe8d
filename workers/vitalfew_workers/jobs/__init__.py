"""A job from submission to removal: its record, events, attempts and queues."""
