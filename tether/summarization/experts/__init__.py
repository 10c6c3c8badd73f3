"""The hub models that judge text: classifiers, a finder of names, an answerer of questions."""
