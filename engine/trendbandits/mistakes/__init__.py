"""Where a policy departs from the Bayes-optimal one."""
