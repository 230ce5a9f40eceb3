FROM python:3.15-slim

WORKDIR /src
COPY requirements.txt .
RUN pip install --no-cache-dir --requirement requirements.txt
COPY pyproject.toml README.md ./
COPY api api
COPY rmserver rmserver
COPY trials trials
RUN pip install --no-cache-dir --no-deps . \
    && useradd --uid 1000 --create-home rmserver \
    && install --directory --owner rmserver --mode 700 /data

USER rmserver
WORKDIR /data
ENV RMSERVER_DATA_DIR=/data
VOLUME /data
EXPOSE 8000
CMD ["rmserver", "up", "--host", "0.0.0.0"]
