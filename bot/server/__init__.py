"""Running the App for many repositories: the webhook, jobs, workers, maintenance, logs and metrics."""
