"""What all the jobs in a process share: memory, cache, threads, cancellation, pace and limits."""
