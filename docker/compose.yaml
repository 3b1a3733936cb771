# A new n8n with Hardwall's nodes, on this computer only.
name: hardwall

services:
  n8n:
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args:
        N8N_VERSION: ${N8N_VERSION:-2.41.1}
    restart: unless-stopped
    ports:
      - 127.0.0.1:5678:5678
    volumes:
      - data:/home/node/.n8n

volumes:
  data:
