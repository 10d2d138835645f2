package language

var closureCases = feature("closures",
	varied("functionArguments", functionArguments),
	varied("captures", captures),
)
