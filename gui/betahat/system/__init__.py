"""What Betahat asks of the operating system and the interpreter."""
