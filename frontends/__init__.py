"""From text to a language's dialect: a package for each language, and their shared toolkit."""
