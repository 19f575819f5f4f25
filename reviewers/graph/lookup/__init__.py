"""Looking a name up across files: through scopes and imports where they tell, and by text search."""
