"""The report's colours. They can be told apart with any kind of colour blindness, and are never the only signal."""

INK = "#1b2430"
MUTED = "#55606e"
RULE = "#d9dee4"
BAND = "#e6f1ea"

REFERENCE = "#12436d"
SERIES = ("#d95f16", "#1f968c", "#801650", "#9a7bd0", "#a68a1f", "#6b7480")
SEQUENTIAL = ("#f3f7fb", "#6fa3cc")

VERDICT_COLOURS = {"outside": "#b3261e", "inconclusive": "#855700", "within": "#1c6b43", "not_assessable": MUTED}
VERDICT_SHAPES = {"outside": "triangle-up", "inconclusive": "diamond", "within": "circle", "not_assessable": "stroke"}
