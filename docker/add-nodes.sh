#!/bin/sh
# Unpacks the nodes into n8n's user folder, and then runs the command that it is given.
# This happens at every start, because a volume on that folder hides whatever an image puts there.
set -eu
package="${N8N_USER_FOLDER:-$HOME}/.n8n/nodes/node_modules/n8n-nodes-hardwall"
mkdir -p "$package"
tar -xzf "$(dirname "$0")/n8n-nodes-hardwall.tgz" --strip-components=1 -C "$package"
exec "$@"
