"""The stages of a review, which `reviewers.pipeline` runs in order."""
