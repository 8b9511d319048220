FROM python:3.11-slim-bookworm

# The fonts are for PDF exports in scripts other than Latin.
RUN apt-get update \
    && apt-get install -y --no-install-recommends fonts-noto-core fonts-noto-cjk \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /build
COPY pyproject.toml requirements.lock README.md LICENSE ./
COPY src src
RUN pip install --no-cache-dir --constraint requirements.lock ".[export,mcp]" \
    && useradd --uid 10001 --create-home citewell \
    && install -d -o citewell /data /models

USER 10001
WORKDIR /data
ENV CITEWELL_HOME=/data CITEWELL_CACHE=/models
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/health'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["citewell"]
CMD ["serve", "--host", "0.0.0.0"]
