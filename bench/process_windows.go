package main

import (
	"time"

	"golang.org/x/sys/windows"
)

// processTime returns how much processor time all threads have used.
func processTime() time.Duration {
	var start, end, system, user windows.Filetime
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &start, &end, &system, &user) // fails only for a bad handle
	var zero windows.Filetime
	return time.Duration(system.Nanoseconds() - zero.Nanoseconds() + user.Nanoseconds() - zero.Nanoseconds())
}
