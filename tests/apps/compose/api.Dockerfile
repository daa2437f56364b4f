# build-images gathers `root` from this machine's Python.
FROM scratch
COPY root /
ENV PATH=/usr/bin PYTHONPATH=/app
USER 1000
CMD ["python3", "-m", "gunicorn", "--bind=:8000", "--threads=16", "--graceful-timeout=2", "--access-logfile=-", "--worker-tmp-dir=/dev/shm", "--no-control-socket", "app:app"]
