"""What every layer of the engine uses: text, digests, errors, secrets, file types and the config."""
