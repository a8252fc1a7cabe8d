"""From a table to a sample: the role of each column, and the rows that can be used."""
