"""What is kept in Redis, and how: keys, transactions, quotas, tables and data sets."""
