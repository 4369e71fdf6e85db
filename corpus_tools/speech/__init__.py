"""From audio to timed, verbatim utterances."""
