"""Tables whose rows are given, as documents or as names, and whose cells are each looked for."""
