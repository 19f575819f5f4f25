"""Subagents beyond the single reviewer: lenses, leads and those they dispatch, skills, outside tools."""
