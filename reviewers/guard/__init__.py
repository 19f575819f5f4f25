"""The guard, which judges every action with an effect before it runs."""
