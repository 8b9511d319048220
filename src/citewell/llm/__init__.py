"""Language models: naming them, calling them, and the tasks they are given."""
