"""A trial's id says what was asked. Its version says what answered: the code and the files read."""
