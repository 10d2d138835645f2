package language

var labelCases = feature("labels",
	varied("labelledLoops", labelledLoops),
	varied("labelledSwitches", labelledSwitches),
)
