"""From stored results to a verdict: read the seeds, judge the claim, and word the reasons."""
