api: 1
summary: Posts events to the URLs in webhook.yaml
events: ["*"]
actions:
  - {name: share-job, title: Post this job's state to the webhooks, on: job}
  - {name: share-session, title: Post this session's state to the webhooks, on: session}
needs-settings: true
environment: [HTTP_PROXY, HTTPS_PROXY, NO_PROXY, http_proxy, https_proxy, no_proxy]
