"""A whole evaluation task, binary or multiclass, and the values of metrics on it."""
