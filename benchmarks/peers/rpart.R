# Times rpart on a CSV file whose response is y, and prints its variable importances.
library(rpart)
data <- read.csv(commandArgs(trailingOnly = TRUE)[1], stringsAsFactors = TRUE)
seconds <- system.time(tree <- rpart(y ~ ., data, xval = 0, maxcompete = 0))[["elapsed"]]
scores <- 100 * tree$variable.importance / max(tree$variable.importance)
cat(sprintf(
  '{"seconds": %f, "leaves": %d, "importance": {%s}}\n',
  seconds, sum(tree$frame$var == "<leaf>"),
  paste(sprintf('"%s": %.6f', names(scores), scores), collapse = ", ")
))
