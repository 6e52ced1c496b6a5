"""A model's verdict on a program and its value: a tuned validator's, or else a prompted model's."""
