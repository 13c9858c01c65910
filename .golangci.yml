version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    misspell:
      mode: default
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        leaves:
          list-mode: lax
          files:
            - "**/internal/accesslog/*.go"
            - "**/internal/agent/*.go"
            - "**/internal/api/wire/*.go"
            - "**/internal/bloom/*.go"
            - "**/internal/breath/*.go"
            - "**/internal/delay/*.go"
            - "**/internal/socket/*.go"
            - "**/internal/catalog/*.go"
            - "**/internal/geo/*.go"
            - "**/internal/metrics/*.go"
            - "**/internal/outbound/*.go"
            - "**/internal/partial/*.go"
            - "**/internal/proxy/*.go"
            - "**/internal/qr/*.go"
            - "**/internal/fault/*.go"
            - "**/internal/formula/*.go"
            - "**/internal/keytext/*.go"
            - "**/internal/upload/*.go"
            - "**/internal/weburl/*.go"
            - "!$test"
          deny:
            - pkg: pith/
              desc: a leaf imports nothing else of Pith
        rules:
          list-mode: lax
          files:
            - "**/internal/account/*.go"
            - "**/internal/archive/*.go"
            - "**/internal/click/*.go"
            - "**/internal/keygen/*.go"
            - "**/internal/limit/*.go"
            - "**/internal/link/*.go"
            - "**/internal/once/*.go"
            - "**/internal/passhash/*.go"
            - "**/internal/resolve/*.go"
            - "**/internal/webhook/*.go"
            - "**/internal/transfer/*.go"
            - "**/internal/transfer/{cell,grace,scratch,source,sqldump,table}/*.go"
            - "!$test"
          allow:
            - pith/internal/account
            - pith/internal/agent
            - pith/internal/archive
            - pith/internal/bloom
            - pith/internal/delay
            - pith/internal/formula
            - pith/internal/click
            - pith/internal/fault
            - pith/internal/keygen
            - pith/internal/keytext
            - pith/internal/limit
            - pith/internal/link
            - pith/internal/transfer
            - pith/internal/passhash
            - pith/internal/webhook
            - pith/internal/weburl
          deny:
            - pkg: pith/
              desc: handlers and adapters import the rules, never the reverse
            - pkg: net/http
              desc: the rules know no transport
            - pkg: database/sql
              desc: the rules know no database
        handlers:
          list-mode: lax
          files:
            - "**/internal/api/*.go"
            - "**/internal/compat/*.go"
            - "**/internal/compat/*/*.go"
            - "**/internal/dashboard/*.go"
            - "**/internal/redirect/*.go"
            - "**/internal/web/*.go"
            - "!$test"
          allow:
            - pith/internal/account
            - pith/internal/click
            - pith/internal/agent
            - pith/internal/api
            - pith/internal/archive
            - pith/internal/formula
            - pith/internal/fault
            - pith/internal/catalog
            - pith/internal/compat
            - pith/internal/geo
            - pith/internal/keygen
            - pith/internal/keytext
            - pith/internal/limit
            - pith/internal/link
            - pith/internal/once
            - pith/internal/proxy
            - pith/internal/qr
            - pith/internal/transfer
            - pith/internal/upload
            - pith/internal/web
            - pith/internal/webhook
            - pith/internal/weburl
          deny:
            - pkg: pith/
              desc: a handler reaches storage through the rules, and only cli and server wire parts together
        adapters:
          list-mode: lax
          files:
            - "**/internal/openid/*.go"
            - "**/internal/redis/*.go"
            - "**/internal/sqlstore/*.go"
            - "**/internal/zookeeper/*.go"
            - "!$test"
          allow:
            - pith/internal/account
            - pith/internal/archive
            - pith/internal/breath
            - pith/internal/delay
            - pith/internal/click
            - pith/internal/fault
            - pith/internal/keygen
            - pith/internal/link
            - pith/internal/once
            - pith/internal/partial
            - pith/internal/resolve
            - pith/internal/webhook
          deny:
            - pkg: pith/
              desc: an adapter imports only the rules that it serves
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
