"""The `claim` decorator and the pytest hooks behind it."""
