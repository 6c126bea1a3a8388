"""The messages of proto/sparring/v1, as python/generate.py writes them."""
