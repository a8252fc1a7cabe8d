"""The method `evaluate`: how well a selection predicts rows that it has not seen."""
