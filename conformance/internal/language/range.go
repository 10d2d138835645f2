package language

var rangeCases = feature("range",
	varied("rangeIntegers", rangeIntegers),
	varied("rangeArrays", rangeArrays),
	varied("rangeSlices", rangeSlices),
)
