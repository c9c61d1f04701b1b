"""What a report may show, so that no few people can be read from it. docs/disclosure.md states the promise.

`people` sets a few aside and `tables` hides rows, before anything is computed. `curves` thins the cut-offs, once it is
known which groups the report is about. All three ask `subtraction` what a reader could work out.
"""
