//go:build !windows

package clock

import "time"

var began = time.Now()

// now reads only the monotonic clock, which takes half as long as [time.Now].
func now() time.Duration { return time.Since(began) }
