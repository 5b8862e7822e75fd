FROM python:3.11-slim-bookworm AS build

WORKDIR /src
# The dependencies come first, so that their layer outlives a change to the source.
COPY requirements/runtime.txt requirements/runtime.txt
RUN python -m venv /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir --no-deps --requirement requirements/runtime.txt
COPY . .
RUN /opt/venv/bin/pip install --no-cache-dir --no-deps . \
        ./plugins/onnx ./plugins/openvino ./plugins/tensorflow ./plugins/torch ./plugins/xla \
    && /opt/venv/bin/pip check

FROM python:3.11-slim-bookworm

COPY --from=build /opt/venv /opt/venv
ENV PATH="/opt/venv/bin:$PATH" \
    PYTHONUNBUFFERED=1 \
    SHAPEINFER_HOST=0.0.0.0 \
    SHAPEINFER_PORT=8000
USER 10001:10001
EXPOSE 8000
# Beside a Service called shapeinfer, Kubernetes sets SHAPEINFER_PORT to tcp://..., which the server ignores too.
HEALTHCHECK --interval=30s --timeout=5s --start-period=15s \
    CMD ["python", "-c", "import http.client, os, sys; port = os.environ['SHAPEINFER_PORT']; c = http.client.HTTPConnection('127.0.0.1', 8000 if port.startswith('tcp://') else int(port), timeout=4); c.request('GET', '/healthz'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["shapeinfer"]
CMD ["serve"]
