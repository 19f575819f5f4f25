"""What a tool is, and the read-only tools that most roles have."""
