"""The figures of an adjusted gap, for comparing."""


def error_of(estimate):
    return (estimate.high - estimate.low) / 2 / 1.959964


def parts_of(gap):
    return {driver.name: driver.amount for driver in gap.drivers}


def figures_of(gap):
    return [gap.adjusted.value, gap.adjusted.low, gap.adjusted.high, *(driver.amount for driver in gap.drivers)]
