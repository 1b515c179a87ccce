"""What the Lab makes of a typed model: its settings, theory, results and pictures, and help for typing it."""
