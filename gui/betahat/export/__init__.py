"""What leaves Betahat: figures, tables, draws, handouts and code."""
