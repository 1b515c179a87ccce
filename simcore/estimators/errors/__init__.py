"""Standard errors, and the tests and intervals that go with them, for typed models and observed data alike."""
