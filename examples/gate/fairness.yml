# A GitHub Actions workflow. It expects an audit.toml, and the data that it names, in the repository.
name: Fairness
on: [pull_request]
jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: { python-version: "3.12" }
      # Set the variable FAIRREPORT_URL to the address of your copy of fairreport.
      - run: pip install "git+${{ vars.FAIRREPORT_URL }}"
      - run: fairreport audit --config audit.toml --fail-on outside --format json,html -o report
      # The files are written before the gate trips, so a failed run still has its report.
      - uses: actions/upload-artifact@v4
        if: always()
        with: { name: fairness-report, path: report }
