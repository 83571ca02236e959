"""From records to rows of the graph table: recipes, skims, the cache, splits and weights."""
