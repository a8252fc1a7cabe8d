# Usage: step.R DATA.csv PENALTY [SCOPE]. Starts from the intercept; the response is the column y.
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1], stringsAsFactors = TRUE)
scope <- formula(terms(as.formula(if (is.na(arguments[3])) "y ~ ." else arguments[3]), data = data))
seconds <- system.time(
  model <- step(lm(y ~ 1, data), scope, direction = "both", k = as.numeric(arguments[2]), trace = 0)
)[["user.self"]]
cat(sprintf(
  '{"seconds": %g, "criterion": %.12g, "terms": [%s]}\n',
  seconds, tail(model$anova$AIC, 1), paste(sprintf('"%s"', labels(terms(model))), collapse = ", ")
))
