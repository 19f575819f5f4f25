"""Calling a language model: the interface, retries, prices and providers."""
