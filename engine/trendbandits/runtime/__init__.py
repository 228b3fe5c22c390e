"""What all the jobs in a process share: memory, cache, threads, cancelling, rates and limits."""
