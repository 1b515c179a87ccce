"""What the tabs share whose whole process is a model in the Lab’s language."""
