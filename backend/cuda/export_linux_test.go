package cuda

var Mocked = mocked

// MockConnections returns how often the mock has been asked to enable peer access.
func MockConnections() int { return mock.connections }
