"""The circular skip links (CSL) of Murphy et al. (2019)."""
