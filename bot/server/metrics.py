"""Prometheus metrics. Every label comes from a fixed set, so none can name a repository or a person."""

from prometheus_client import Counter, Gauge, Histogram

_JOB_BUCKETS = (1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1800)

DELIVERIES = Counter("linepin_deliveries", "Webhook deliveries", ["outcome"])
ACKNOWLEDGEMENT = Histogram("linepin_acknowledgement_seconds", "Time to answer a delivery")
JOBS = Counter("linepin_jobs", "Attempts at a job", ["kind", "outcome"])
JOB_WAIT = Histogram(
    "linepin_job_wait_seconds", "From a delivery to the start of its job", buckets=_JOB_BUCKETS
)
JOB_TIME = Histogram("linepin_job_seconds", "Time of one attempt at a job", buckets=_JOB_BUCKETS)
JOBS_RUNNING = Gauge("linepin_jobs_running", "Jobs that this process is working on")
JOBS_WAITING = Gauge("linepin_jobs_waiting", "Jobs that wait for their turn, on any worker")
MODEL_CALLS = Counter("linepin_model_calls", "Model calls, each with its retries", ["outcome"])
MODEL_TOKENS = Counter("linepin_model_tokens", "Tokens paid for", ["direction"])
MODEL_SLOT_WAIT = Histogram("linepin_model_slot_wait_seconds", "Time spent under LINEPIN_MAX_MODEL_CALLS")
WORKERS = Gauge("linepin_workers", "Live processes on this database")
GIT_CACHE = Gauge("linepin_git_cache_bytes", "Size of the cached repositories")
