"""From audio to timed, verbatim utterances."""

import os

# These libraries report their use unless told otherwise before they are imported. Recordings are private.
os.environ["PYANNOTE_METRICS_ENABLED"] = "0"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
