FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/uv && /opt/uv/bin/pip install --no-cache-dir uv \
    && /opt/uv/bin/uv venv /opt/logic-actors \
    && /opt/uv/bin/uv pip install --compile-bytecode --no-cache --python /opt/logic-actors --constraints requirements.lock .

FROM python:3.11-slim
COPY --from=build /opt/logic-actors /opt/logic-actors
RUN useradd --uid 10001 --create-home logic && install -d -o logic -g logic -m 700 /data
# A number, so that Kubernetes can tell that it is not root.
USER 10001
ENV PATH=/opt/logic-actors/bin:$PATH LOGIC_STORE=/data LOGIC_HTTP_HOST=0.0.0.0 LOGIC_HTTP_PORT=8765
VOLUME /data
EXPOSE 8765
HEALTHCHECK --interval=30s --timeout=5s --start-period=15s \
    CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['LOGIC_HTTP_PORT'])); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["logic-actors"]
# A sidecar proxy or rootless networking can make a remote peer look local, so everyone needs a token.
CMD ["serve", "--require-token"]
