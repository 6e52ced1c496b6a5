#!/bin/sh
# Starts vLLM with these arguments, once there is an adapter and the main model is up.
set -u
card=/adapters/validator/validator.json

[ -f "$card" ] || echo "There is no adapter yet, so the main model judges."
until [ -f "$card" ]; do sleep 30; done

# Each server measures the GPU's free memory as it starts, and after a reboot Docker starts them together.
probe='import urllib.request as u; u.build_opener(u.ProxyHandler({})).open("http://model:8000/health", timeout=5)'
until python3 -c "$probe" 2>/dev/null; do sleep 10; done

exec vllm serve "$@"
