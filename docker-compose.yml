# The whole stack on one GPU of 48 GB or more. docs/compose.md explains it, and says what has been run.
name: tablewright

x-gpu: &gpu
  deploy:
    resources:
      reservations:
        devices:
          - driver: nvidia
            device_ids: ["${GPU:-0}"]
            capabilities: [gpu]

x-hub: &hub
  HF_HOME: /cache/huggingface
  HF_TOKEN:
  HF_HUB_DISABLE_TELEMETRY: "1"
  VLLM_NO_USAGE_STATS: "1"
  DO_NOT_TRACK: "1"

x-main-model: &ask-the-main-model
  TABLEWRIGHT_LLM_BASE_URL: http://model:8000/v1
  TABLEWRIGHT_LLM_MODEL: &main-model ${MAIN_MODEL:-Qwen/Qwen3.8-27B-FP8}
  TABLEWRIGHT_LLM_KIND: vllm

x-vllm: &vllm
  <<: *gpu
  image: vllm/vllm-openai:v0.35.0
  environment: *hub
  shm_size: 8gb
  healthcheck:
    test: [CMD, python3, -c, "import urllib.request as u; u.build_opener(u.ProxyHandler({})).open('http://127.0.0.1:8000/health', timeout=5)"]
    interval: 10s
    # The first start downloads the weights.
    start_period: 2h

services:
  api:
    extends: &api { file: docker-compose.api.yml, service: api }
    environment: &settings
      <<: *ask-the-main-model
      TABLEWRIGHT_DATABASE_URL: postgresql://tablewright@database/tablewright
      PGPASSFILE: &login-file /login/pgpass
      TABLEWRIGHT_JOB_CONCURRENCY: "0"
      TABLEWRIGHT_VALIDATOR_BASE_URL: http://validator:8000/v1
      TABLEWRIGHT_VALIDATOR_MODEL: validator
      TABLEWRIGHT_VALIDATOR_ADAPTER: /adapters/validator
    depends_on: &database
      database: { condition: service_healthy }
    volumes: &stored
      - files:/data
      - adapters:/adapters:ro
      - login:/login:ro

  worker:
    extends: *api
    image: tablewright-worker:local
    command: [worker]
    ports: !reset []
    healthcheck: { disable: true }
    environment:
      <<: *settings
      TABLEWRIGHT_JOB_CONCURRENCY: ${JOB_CONCURRENCY:-4}
    depends_on: *database
    volumes: *stored
    deploy:
      replicas: ${WORKERS:-2}

  database:
    image: postgres:17.6-bookworm
    entrypoint: [sh, /start-database.sh]
    command: [postgres]
    restart: unless-stopped
    environment:
      POSTGRES_USER: tablewright
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
      LOGIN_FILE: *login-file
      LOGIN_OWNER: "10001"
    healthcheck:
      # Over TCP, since the server that sets the database up listens on a socket only.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tablewright]
      interval: 5s
      start_period: 60s
    volumes:
      - ./deploy/start-database.sh:/start-database.sh:ro
      - database:/var/lib/postgresql/data
      - login:/login

  train:
    <<: *gpu
    build: { context: ., target: finetune }
    image: tablewright-finetune:local
    pull_policy: build
    init: true
    environment:
      <<: [*hub, *ask-the-main-model]
      VALIDATOR_BASE: &validator-base ${VALIDATOR_BASE:-meta-llama/Llama-3.2-3B-Instruct}
      QUESTIONS: ${VALIDATOR_QUESTIONS:-2000}
    # It trains in the share of the GPU that the validator's server takes afterwards.
    depends_on:
      model: { condition: service_healthy }
    volumes:
      - adapters:/adapters
      - cache:/cache

  model:
    <<: *vllm
    entrypoint: [vllm, serve]
    command:
      - *main-model
      - --gpu-memory-utilization=${MAIN_GPU_SHARE:-0.74}
      - --max-model-len=${MAIN_CONTEXT_TOKENS:-32768}
      - --max-num-seqs=32
      - --reasoning-parser=${MAIN_REASONING_PARSER-qwen3}
      # At its default, the highest, Qwen3.8 often ends with thoughts and no reply.
      - '--default-chat-template-kwargs={"reasoning_effort": "${MAIN_REASONING_EFFORT:-medium}"}'
      - --language-model-only
      - --enable-prefix-caching
      - --enable-prompt-tokens-details
    restart: unless-stopped
    volumes:
      - cache:/cache

  validator:
    <<: *vllm
    entrypoint: [sh, /serve-validator.sh]
    command:
      - *validator-base
      - --gpu-memory-utilization=${VALIDATOR_GPU_SHARE:-0.2}
      - --max-model-len=4096
      - --max-num-seqs=32
      - --enable-lora
      - --max-lora-rank=16
      - --lora-modules=validator=/adapters/validator
      - '--default-chat-template-kwargs={"date_string": "26 Jul 2024"}'
    init: true
    restart: unless-stopped
    depends_on:
      train: { condition: service_completed_successfully }
    volumes:
      - ./deploy/serve-validator.sh:/serve-validator.sh:ro
      - adapters:/adapters:ro
      - cache:/cache

volumes:
  adapters:
  cache:
  database:
  files:
  login:
