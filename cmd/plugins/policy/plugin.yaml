api: 1
summary: Enforces the rules in policy.yaml
reviews: true
needs-settings: true
