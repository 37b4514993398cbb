# Fails a pull request that makes a case of bench/spec.yaml slower, wrong or missing.
# Copy it to .github/workflows/. Both sides are measured in one job, and so on one machine.
name: Performance

on: pull_request

permissions:
  contents: read

jobs:
  gate:
    # A spec runs the kernels it names: let only pull requests that you trust reach your own runner.
    # opseq is installed on it.
    runs-on: [self-hosted, gpu]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - uses: actions/checkout@v4
        with:
          path: head

      # Status 1 means that a case failed. The comparison tells whether that is new, and fails if no
      # case of the head ran. Naming the device keeps a runner that lost its GPU from using the CPU.
      - name: Measure both sides
        run: |
          for side in base head; do
            opseq run "$side/bench/spec.yaml" --device cuda:0 --rounds 5 --format json > "$side.json" ||
              [ $? -eq 1 ]
          done

      - name: Compare
        run: |
          opseq compare base.json head.json --format html > comparison.html || [ $? -eq 3 ]
          opseq compare base.json head.json --format markdown | tee -a "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: performance
          path: |
            base.json
            head.json
            comparison.html
