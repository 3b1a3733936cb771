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
    environment:
      N8N_RUNNERS_MODE: external
      # Only the containers of this file can reach that port, since it is not published.
      N8N_RUNNERS_BROKER_LISTEN_ADDRESS: 0.0.0.0
      N8N_RUNNERS_AUTH_TOKEN: &token ${RUNNERS_TOKEN:?Set RUNNERS_TOKEN to any long random text}
    ports:
      - 127.0.0.1:5678:5678
    volumes:
      - data:/home/node/.n8n

  # n8n's own image cannot run Python Code nodes.
  runners:
    image: n8nio/runners:${N8N_VERSION:-2.41.1}
    restart: unless-stopped
    environment:
      N8N_RUNNERS_TASK_BROKER_URI: http://n8n:5679
      N8N_RUNNERS_AUTH_TOKEN: *token
    depends_on: [n8n]

volumes:
  data:
