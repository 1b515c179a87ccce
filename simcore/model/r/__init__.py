"""R's spellings. `translation.in_own_words` rewrites them as the language's own, and nothing is ever run."""
