version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocritic
    - misspell
    - nolintlint
    - nosprintfhostport
    - revive
    - unconvert
    - usestdlibvars
  settings:
    depguard:
      rules:
        lab:
          files: ["**/tests/lab/**"]
          deny:
            - { pkg: github.com/hatalos/pulumi-hatalos/components, desc: the lab must not share the product's mistakes }
            - { pkg: github.com/hatalos/pulumi-hatalos/providers, desc: the lab must not share the product's mistakes }
            - { pkg: github.com/hatalos/pulumi-hatalos/internal, desc: the lab must not share the product's mistakes }
    forbidigo:
      forbid:
        - { pattern: '^time\.Sleep$', msg: "wait on a context, so that Ctrl-C stops the wait" }
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,testing.TB,lab.T" }]
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck, disableChecksOnMethods]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: unreachable-code
  exclusions:
    presets: [std-error-handling]
    rules:
      - { path: '(^tests/|_test\.go$)', linters: [forbidigo] }

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
