version: "2"

run:
  build-tags: [cuda, opencl]
  tests: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  # Not unconvert: a float conversion that looks idle keeps Go from fusing a product.
  enable:
    - asasalint
    - bidichk
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - godox
    - intrange
    - makezero
    - mirror
    - nilerr
    - nilnesserr
    - noctx
    - nolintlint
    - reassign
    - revive
    - sloglint
    - testableexamples
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        imports-point-down:
          files: ["**/kernel/**", "**/internal/compiler/**", "**/internal/gen/**", "**/backend/**", "**/registry/**", "!$test"]
          deny:
            - pkg: github.com/lockstep-go/lockstep$
              desc: the root package stands above this one
            - pkg: github.com/lockstep-go/lockstep/kernelsrc
              desc: the kernel libraries stand above this one
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    gocritic:
      disabled-checks:
        - assignOp # x = x op y can be the point of a test of the language
        - captLocal # matrices are capitals
        - ifElseChain
    govet:
      enable: [nilness, sortslice, unusedwrite]
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-keys-type
        - name: dot-imports
        - name: error-return
        - name: error-strings
        - name: exported
          arguments: [disable-stuttering-check]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: redefines-builtin-id
        - name: superfluous-else
        - name: unreachable-code
        - name: var-declaration
  exclusions:
    rules:
      # De Morgan's law would turn !(x > 0) into x <= 0, which differs for NaN.
      - linters: [staticcheck]
        text: QF1001
      # A deferred Close releases what was only read, or follows a call whose error is checked.
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(\)'

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
