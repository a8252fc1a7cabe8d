FROM python:3.13-slim

# The font lets plots show Chinese, Japanese and Korean column names.
RUN apt-get update \
    && apt-get install -y --no-install-recommends fonts-noto-cjk \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 vitalfew

COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt /src && rm -rf /src

USER vitalfew
WORKDIR /home/vitalfew
# The server is for the default command, which has no Redis beside it.
RUN python -m vitalfew.warmup \
    && python -m vitalfew_workers.processes.valkey \
    && mkdir -p .local/share/vitalfew
VOLUME /home/vitalfew/.local/share/vitalfew

ENV VITALFEW_HOST=0.0.0.0
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=3s --start-period=30s \
    CMD ["python", "-c", "import os, urllib.request as r; r.urlopen(f\"http://127.0.0.1:{os.environ.get('VITALFEW_PORT', 8000)}/healthz\")"]
CMD ["vitalfew", "serve"]
