#!/bin/sh
# Trains the validator's adapter on the main model's programs, unless there is one. It ends well either way,
# so that the rest of the stack comes up; an interrupted run is resumed at the next start. Arguments go to `train`.
set -u
adapters=${ADAPTERS:-/adapters}
exported=$adapters/validator
work=$adapters/training

make_up_questions() {
  [ -d "$work/generated" ] && return
  rm -rf "$work/draft" &&
    tablewright-eval generate "$work/draft" --tables "$(((QUESTIONS + 3) / 4))" --per-table 4 &&
    mv "$work/draft" "$work/generated"
}

# Through a service of its own, so that nothing is stored or counted in the stack's.
# Few at a time, so that the main model has room for users' questions.
ask_the_main_model() {
  for file in "$work"/generated/*.jsonl "$adapters"/questions/*.jsonl; do
    [ -f "$file" ] || continue
    run=$work/runs/$(basename "$(dirname "$file")")-$(basename "$file" .jsonl)
    tablewright-eval run "$file" --strategy agent --effort fast --parallel 8 --retry-failed --out "$run" || return
  done
}

make_examples() {
  [ -f "$work/data/test.jsonl" ] && return
  make_up_questions && ask_the_main_model && tablewright-finetune data "$work"/runs/* --out "$work/data"
}

if [ -f "$exported/validator.json" ]; then
  tablewright-finetune check-export "$exported" && exit
  aside=$exported-$(date +%Y%m%d-%H%M%S)
  mv "$exported" "$aside" && echo "It is kept in $aside, and a new one is trained."
fi

if ! {
  tablewright-finetune check-base --base "$VALIDATOR_BASE" &&
    make_examples &&
    tablewright-finetune train --data "$work/data" --out "$work/trained" --base "$VALIDATOR_BASE" "$@" &&
    tablewright-finetune evaluate --data "$work/data" --trained "$work/trained" &&
    tablewright-finetune export --trained "$work/trained" --out "$exported"
}; then
  echo "No validator was trained, for the reason above. The main model will be prompted in its place." >&2
fi
