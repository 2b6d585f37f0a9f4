"""Run a job within limits, here or on Dask. Nothing here knows of courses."""
