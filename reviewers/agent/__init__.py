"""The tool loop that every agent runs in, with its state, budget, events, prompts and read-only tools."""
