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
        internal:
          files: ["${base-path}/internal/**", "!${base-path}/internal/dev/**", "!$test"]
          deny:
            - { pkg: github.com/hatalos/pulumi-hatalos/components, desc: imports run from components to providers to internal }
            - { pkg: github.com/hatalos/pulumi-hatalos/providers, desc: imports run from components to providers to internal }
        providers:
          files: ["${base-path}/providers/**", "!$test"]
          deny:
            - { pkg: github.com/hatalos/pulumi-hatalos/components, desc: imports run from components to providers to internal }
        builders:
          files: ["${base-path}/components/internal/**"]
          deny:
            - { pkg: github.com/hatalos/pulumi-hatalos/providers/, desc: only the public API knows a platform by name }
        lifecycle:
          files: ["${base-path}/internal/lifecycle/**", "${base-path}/internal/plan/**", "${base-path}/internal/machineconfig/**"]
          deny:
            - { pkg: github.com/pulumi, desc: "planning, rendering and the calls to nodes work without Pulumi" }
        product:
          files: ["!${base-path}/internal/dev/**", "!$test"]
          deny:
            - { pkg: github.com/hatalos/pulumi-hatalos/internal/dev, desc: only tests may use it }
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
