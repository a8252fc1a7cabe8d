"""What a worker does: take an attempt from a queue, and run that part of a job."""
