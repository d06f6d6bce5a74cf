"""How good a rehearsal's result really is, by the whole truth. None of this reaches the study."""
