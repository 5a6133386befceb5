version: "2"

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocritic, nilerr, nolintlint, unconvert, unparam, wastedassign]
  exclusions:
    presets: [std-error-handling]
  settings:
    staticcheck:
      checks: [all, -ST1005] # messages start with names such as Flink and Java
    depguard:
      rules:
        only-the-fronts-know-the-terminal:
          files: ["!**/cmd/**", "!**/tui/**", "!**/e2e/**"]
          deny:
            - pkg: flinkctl/cmd
            - pkg: flinkctl/tui
            - pkg: github.com/charmbracelet
            - pkg: github.com/spf13
        the-sdk-stands-alone:
          files: ["**/plugins/sdk/**"]
          deny:
            - pkg: flinkctl/
        sessions-know-no-jobs:
          files: ["**/session/**", "**/daemon/**", "**/props/**"]
          deny:
            - pkg: flinkctl/submit
        lower-layers-know-no-sessions:
          files: ["**/daemon/**", "**/props/**", "**/internal/**", "!**/cmd/**"]
          deny:
            - pkg: flinkctl/session
            - pkg: flinkctl/submit

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [flinkctl]
