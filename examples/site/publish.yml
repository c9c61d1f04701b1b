# A GitHub Actions workflow. It expects a settings file for each model in models/, and the data that each names.
# Each file gives the model's name, owner and data_to under [model].
name: Fairness site
on:
  schedule: [{ cron: "0 6 2 * *" }]
  workflow_dispatch:
  push: { branches: [main], paths: ["audits/**"] }
permissions: { contents: write, pages: write, id-token: write }
concurrency: fairness-site
jobs:
  publish:
    runs-on: ubuntu-latest
    environment: github-pages
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: { python-version: "3.12" }
      # Set the variable FAIRREPORT_URL to the address of your copy of fairreport.
      - run: pip install "git+${{ vars.FAIRREPORT_URL }}"
      # One model's failure fails the job, but the others are still audited and published.
      - name: Audit
        if: github.event_name != 'push'
        run: |
          status=0
          for settings in models/*.toml; do
            folder="audits/$(basename "$settings" .toml)/$(date +%Y-%m)"
            fairreport audit --config "$settings" --format json -o "$folder" || status=$?
          done
          exit $status
      - name: Keep the audits
        if: ${{ !cancelled() }}
        run: |
          git add audits
          if ! git diff --cached --quiet; then
            git -c user.name=github-actions -c user.email=github-actions@github.com commit -m "Add this month's audits"
            git push
          fi
      # With the last build in place, only new reports are drawn.
      - uses: actions/cache@v4
        if: ${{ !cancelled() }}
        with: { path: site, key: "site-${{ github.run_id }}", restore-keys: site- }
      - name: Build the site
        id: build
        if: ${{ !cancelled() }}
        run: fairreport site audits -o site
      - uses: actions/upload-pages-artifact@v3
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        with: { path: site }
      - uses: actions/deploy-pages@v4
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
