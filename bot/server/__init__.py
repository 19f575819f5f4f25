"""Running the App for many repositories: workers, chores, logs and metrics."""
