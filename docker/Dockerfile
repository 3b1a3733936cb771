# n8n with Hardwall's nodes. From the top of a clone: docker build -f docker/Dockerfile .
ARG N8N_VERSION=2.41.1

FROM node:24-slim AS pack
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm pack && mv n8n-nodes-hardwall-*.tgz /n8n-nodes-hardwall.tgz

FROM docker.n8n.io/n8nio/n8n:${N8N_VERSION}
COPY --from=pack /n8n-nodes-hardwall.tgz /source/docker/add-nodes.sh /opt/hardwall/
# Without this, n8n 3 loads only the packages that n8n has verified.
ENV N8N_UNVERIFIED_PACKAGES_ENABLED=true
ENTRYPOINT ["tini", "--", "sh", "/opt/hardwall/add-nodes.sh", "/docker-entrypoint.sh"]
