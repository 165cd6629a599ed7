"""The Lambda functions: routes and event handling, nothing else."""

import gc
import os

# A cold start makes many objects and next to no garbage, which the default would sift again and again.
gc.set_threshold(50_000)
if "AWS_LAMBDA_RUNTIME_API" in os.environ:
    gc.disable()  # until all is loaded; see `deployed_services`
