"""What stepwise regression and LARS share: a model that grows, its criterion and its result."""
