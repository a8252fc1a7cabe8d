"""The default FDR test: each variable given a sparse model of the others."""
