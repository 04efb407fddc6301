# Any image with apt and the packages of Debian 12 will do.
ARG BASE_IMAGE=debian:bookworm-slim

FROM ${BASE_IMAGE} AS system
# Playwright's driver needs libatomic1.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        ca-certificates chromium-headless-shell fonts-liberation libatomic1 python3 python3-venv tini \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb \
    && useradd --uid 1000 --user-group --home-dir /tmp --no-create-home rowcall \
    # Open to all, so that a fresh volume also works under `--user`.
    && install -d -m 777 -o rowcall -g rowcall /jobs /results /skills /cache


FROM system AS packages
ARG PIP_INDEX_URL
# The optional secret `certificates` stands in for this file while a step runs, and is in no layer.
ENV PIP_CERT=/etc/ssl/certs/ca-certificates.crt SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt \
    PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/venv/bin:$PATH
WORKDIR /source
COPY pyproject.toml requirements.lock ./
# The lock also pins the development tools, so it gives the versions and pyproject.toml the names.
RUN --mount=type=secret,id=certificates,target=/etc/ssl/certs/ca-certificates.crt \
    python3 -c "import tomllib; p = tomllib.load(open('pyproject.toml', 'rb'))['project']; \
print(*p['dependencies'], *p['optional-dependencies']['all'], sep='\n')" > wanted.txt \
    && python3 -m venv /opt/venv \
    && pip install --constraint requirements.lock --requirement wanted.txt


# Only the rooms that load the encoder, so that edits to the others do not download it again.
FROM packages AS encoder
ARG HF_ENDPOINT
ARG HF_HUB_DISABLE_XET
ARG HF_HUB_DOWNLOAD_TIMEOUT
ARG HF_HUB_ETAG_TIMEOUT
COPY workboard workboard/
COPY workers workers/
RUN --mount=type=secret,id=certificates,target=/etc/ssl/certs/ca-certificates.crt \
    HF_HUB_CACHE=/opt/encoder python -c "from workers.llm.encoder import Encoder; Encoder().embed(['a'])" \
    && chmod -R a+rX /opt/encoder


FROM packages AS project
COPY . .
# A package that pyproject.toml forgets should fail the build, not the first batch.
RUN python -B -c "import orchestrator.batch"
RUN --mount=type=secret,id=certificates,target=/etc/ssl/certs/ca-certificates.crt \
    pip install --constraint requirements.lock hatchling \
    && pip install --no-build-isolation --no-deps --root /staged .


FROM system
COPY --from=packages /opt/venv /opt/venv
COPY --from=encoder /opt/encoder /opt/encoder
COPY --from=project /staged/opt/venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH HOME=/tmp LANG=C.UTF-8 HF_HUB_CACHE=/opt/encoder HF_HUB_OFFLINE=1 \
    ROWCALL_HOME=/cache ROWCALL_SKILLS=/skills
USER 1000:1000
WORKDIR /results
VOLUME ["/jobs", "/results", "/skills", "/cache"]
# tini passes SIGTERM on, and reaps the processes that Chromium leaves.
ENTRYPOINT ["tini", "--", "rowcall"]
CMD ["batch", "/jobs", "--out", "/results"]
