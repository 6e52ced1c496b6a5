"""Makes the validator's training data, tunes a model on it with LoRA, measures it and exports it."""
