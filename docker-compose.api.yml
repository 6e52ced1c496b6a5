# The API alone: on the CPU, or against the endpoint in TABLEWRIGHT_LLM_BASE_URL.
name: tablewright

services:
  api:
    build: { context: ., target: api }
    image: tablewright:local
    pull_policy: build
    init: true
    restart: unless-stopped
    # Longer than the service takes to drain.
    stop_grace_period: 60s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ports:
      - 127.0.0.1:${PORT:-8000}:8000
    # For a model server on this machine. Only Docker Desktop provides the name unasked.
    extra_hosts: ["host.docker.internal:host-gateway"]
    env_file:
      - { path: tablewright.env, required: false }
    environment:
      # Only this machine and the sibling containers can reach the port. Keys, if set, are still required.
      TABLEWRIGHT_ALLOW_OPEN_ACCESS: "true"
      TABLEWRIGHT_ALLOWED_HOSTS: ${ALLOWED_HOSTS:-api}
    volumes:
      - data:/data
      - cache:/cache

volumes:
  cache:
  data:
