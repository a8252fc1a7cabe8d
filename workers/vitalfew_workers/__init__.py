"""Storage in Redis, the life cycle of a job, and the RQ workers that run it."""
