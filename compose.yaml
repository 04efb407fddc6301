# mkdir -p out
# docker compose run --rm batch            one container
# docker compose run --rm cluster-batch    a scheduler and workers
name: rowcall

x-container: &container
  image: rowcall
  # Never fetch an image that only shares the name.
  pull_policy: never
  build:
    context: .
    args: [BASE_IMAGE]
  user: ${RUN_AS:-1000:1000}
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-batch: &batch
  <<: *container
  # Time to write the tables so far.
  stop_grace_period: 1m
  environment:
    - ROWCALL_CONFIG
    - ROWCALL_MODEL
    - ANTHROPIC_API_KEY
    - GEMINI_API_KEY
    - OPENAI_API_KEY
    - OPENROUTER_API_KEY
    - BRAVE_API_KEY
    - SERPER_API_KEY
    - TAVILY_API_KEY
  volumes:
    # Docker would create a missing folder as root, and the batch could not write to it.
    - type: bind
      source: ${JOBS:-./examples}
      target: /jobs
      read_only: true
      bind: {create_host_path: false}
    - type: bind
      source: ${RESULTS:-./out}
      target: /results
      bind: {create_host_path: false}
    - skills:/skills
    - cache:/cache

# No port is published: Dask runs any code that reaches it.
x-dask: &dask
  <<: *container
  profiles: [cluster]
  entrypoint: [tini, --, dask]

services:
  batch:
    <<: *batch
    command: batch /jobs --out /results

  cluster-batch:
    <<: *batch
    profiles: [cluster]
    command: batch /jobs --out /results --cluster tcp://scheduler:8786
    depends_on:
      scheduler: {condition: service_healthy}
      worker: {condition: service_started}

  scheduler:
    <<: *dask
    command: >-
      scheduler --host scheduler --port 8786 --scheduler-file /tmp/scheduler.json
      --no-dashboard --dashboard-address 127.0.0.1:0
    healthcheck:
      # Dask writes the file once it listens.
      test: [CMD, test, -f, /tmp/scheduler.json]
      interval: 2s
      retries: 30

  worker:
    <<: *dask
    command: worker tcp://scheduler:8786 --nthreads 4 --no-dashboard --dashboard-address 127.0.0.1:0
    scale: ${WORKERS:-2}
    depends_on:
      scheduler: {condition: service_healthy}

volumes:
  skills:
  cache:
