#!/bin/sh
# Trains the validator's adapter unless there is one. It ends well either way, so that the rest of the
# stack comes up; an interrupted run is resumed at the next start. Arguments go to `train`.
set -u
adapters=${ADAPTERS:-/adapters}
work=$adapters/work

if [ -f "$adapters/validator/validator.json" ]; then
  echo "The validator is trained already."
elif ! {
  tablewright-finetune check-base --base "$VALIDATOR_BASE" &&
    { [ -f "$work/data/test.jsonl" ] || tablewright-finetune data --out "$work/data" --generated "$QUESTIONS"; } &&
    tablewright-finetune train --data "$work/data" --out "$work/trained" --base "$VALIDATOR_BASE" "$@" &&
    tablewright-finetune evaluate --data "$work/data" --trained "$work/trained" &&
    tablewright-finetune export --trained "$work/trained" --out "$adapters/validator"
}; then
  echo "No validator was trained, for the reason above. The main model will be prompted in its place." >&2
fi
