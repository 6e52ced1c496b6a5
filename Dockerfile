FROM python:3.13.7-slim-bookworm AS python
# Xet's working folder stays off the shared volume, where the model servers would make it root's.
ENV PATH=/opt/tablewright/bin:$PATH \
    HF_HOME=/cache/huggingface \
    HF_XET_CACHE=/tmp/xet \
    XDG_CACHE_HOME=/cache \
    TABLEWRIGHT_DATA_DIR=/data
# The embedded model server needs OpenMP.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*
# A new volume takes the owner of its folder in the image. The hub's folders are made here, or else the
# model servers, which run as root, would make them and lock this user out.
RUN useradd --uid 10001 --create-home tablewright \
    && mkdir -p /data /adapters /cache/huggingface/hub/.locks \
    && chown -R tablewright /data /adapters /cache
WORKDIR /home/tablewright

FROM python AS installed
COPY . /source
RUN python -m venv /opt/tablewright \
    && /opt/tablewright/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

FROM installed AS installed-with-torch
RUN /opt/tablewright/bin/pip install --no-cache-dir --constraint /source/constraints.txt '/source[finetune]'

FROM python AS finetune
# On a GPU, torch compiles some small kernels as it goes.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends gcc libc6-dev \
    && rm -rf /var/lib/apt/lists/*
COPY --from=installed-with-torch /opt/tablewright /opt/tablewright
COPY deploy/train-validator.sh /usr/local/bin/train-validator
USER 10001
ENTRYPOINT ["sh", "/usr/local/bin/train-validator"]

FROM python AS api
COPY --from=installed /opt/tablewright /opt/tablewright
USER 10001
EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=60s \
    CMD ["python", "-I", "-c", "import urllib.request as u; u.build_opener(u.ProxyHandler({})).open('http://127.0.0.1:8000/healthz', timeout=5)"]
ENTRYPOINT ["tablewright"]
CMD ["serve", "--host", "0.0.0.0"]
