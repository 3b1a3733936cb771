"""What Hardwall knows of the formats of n8n."""
