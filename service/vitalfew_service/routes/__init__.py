"""The routes, by feature. They hold no statistics and name no Redis key."""
