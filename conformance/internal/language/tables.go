package language

var tableCases = feature("tables",
	varied("tableReads", tableReads),
	varied("tableViews", tableViews),
)
