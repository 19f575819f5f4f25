"""Reading one file: parsing it, and what its syntax tree says about definitions, imports and names."""
