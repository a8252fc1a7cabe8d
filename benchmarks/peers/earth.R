# Usage: earth.R TRAINING.csv VALIDATION.csv DEGREE MAX_TERMS. The response is the column y.
suppressMessages(library(earth))
arguments <- commandArgs(trailingOnly = TRUE)
training <- as.matrix(read.csv(arguments[1]))
validation <- as.matrix(read.csv(arguments[2]))
inputs <- colnames(training) != "y"
x <- training[, inputs, drop = FALSE]
seconds <- system.time(
  model <- earth(x, training[, "y"], degree = as.integer(arguments[3]), nk = as.integer(arguments[4]) + 1)
)[["user.self"]]
errors <- validation[, "y"] - predict(model, validation[, inputs, drop = FALSE])
cat(sprintf(
  '{"seconds": %g, "rmse": %g, "terms": %d}\n',
  seconds, sqrt(mean(errors^2)), length(model$selected.terms) - 1
))
