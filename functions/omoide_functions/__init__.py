"""The Lambda functions: routes and event handling, nothing else."""

import gc
import os

ON_LAMBDA = "AWS_LAMBDA_RUNTIME_API" in os.environ

# A cold start makes many objects and next to no garbage, which the default would sift again and again.
gc.set_threshold(50_000)
if ON_LAMBDA:
    gc.disable()  # until all is loaded; see `deployed_services`
