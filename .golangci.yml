version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - copyloopvar
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - nilerr
    - noctx
    - revive
    - thelper
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    errcheck:
      exclude-functions: # a terminal that fails has nowhere to say so
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    gocognit:
      min-complexity: 35
    thelper:
      test:
        begin: false
  exclusions:
    rules:
      - linters: [errcheck] # files that were only read
        source: defer .*\.Close\(\)
      - path: /gen/ # avo is meant to be imported with a dot
        text: dot.imports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable:
    - gofmt
