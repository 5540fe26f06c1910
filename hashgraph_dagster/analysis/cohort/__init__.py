"""The `cohort` detector: it compares a hashtag's latest posts with its past, and finds takeovers and floods."""
