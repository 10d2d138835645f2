// Package clock times work that may take only microseconds.
//
// It imports nothing else of this module.
package clock

import "time"

// Now returns the time since some moment early in the process.
func Now() time.Duration { return now() }
