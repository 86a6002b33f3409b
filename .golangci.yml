version: "2"

linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  exclusions:
    presets:
      - std-error-handling
  settings:
    misspell:
      ignore-rules: [analogue]
    # Data flows one way: text, model, system, engine, verify, report, command line.
    depguard:
      rules:
        leaves:
          files: ["**/internal/source/**", "**/internal/value/**", "**/internal/trace/**", "**/internal/budget/**", "**/internal/fileio/**", "!$test"]
          deny:
            - pkg: github.com/synod/synod
              desc: a leaf imports nothing of the project
        model:
          files: ["**/internal/model/**", "!$test"]
          deny:
            - pkg: github.com/synod/synod/internal/lang
              desc: a model does not know how it was written
        before-system:
          files: ["**/internal/lang/**", "**/internal/model/**", "**/internal/result/**", "**/internal/reference/**", "!$test"]
          deny:
            - pkg: github.com/synod/synod/internal/system
              desc: data flows one way
        before-engine:
          files: ["**/internal/lang/**", "**/internal/model/**", "**/internal/result/**", "**/internal/reference/**", "**/internal/system/**", "**/internal/lower/**", "!$test"]
          deny:
            - pkg: github.com/synod/synod/internal/engine
              desc: data flows one way
        before-verify:
          files: ["**/internal/**", "!**/internal/verify/**", "!**/internal/report/**", "!**/internal/web/**", "!**/internal/cli/**", "!$test"]
          deny:
            - pkg: github.com/synod/synod/internal/verify
              desc: data flows one way
        before-cli:
          files: ["**/internal/**", "!**/internal/report/**", "!**/internal/web/**", "!**/internal/cli/**", "!$test"]
          deny:
            - pkg: github.com/synod/synod/internal/report
              desc: data flows one way
            - pkg: github.com/synod/synod/internal/cli
              desc: data flows one way
        before-web:
          files: ["**/internal/**", "!**/internal/web/**", "!**/internal/cli/**", "!$test"]
          deny:
            - pkg: github.com/synod/synod/internal/web
              desc: data flows one way
        web:
          files: ["**/internal/web/**", "!$test"]
          deny:
            - pkg: github.com/synod/synod/internal/cli
              desc: the page reaches the commands through a process of their own

formatters:
  enable:
    - gofmt
