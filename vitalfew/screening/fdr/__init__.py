"""The method `fdr`: its plan, and the tests of the paper."""
