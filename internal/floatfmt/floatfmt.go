// Package floatfmt lets a type that stands for a float print as one.
//
// Of this module, it imports only fpmode.
package floatfmt

import (
	"fmt"

	"github.com/lockstep-go/lockstep/internal/fpmode"
)

// Format does the work of a [fmt.Formatter] for the float that value returns.
// Beside a float's verbs, it takes those of a [fmt.Stringer].
func Format[F float32 | float64](f fmt.State, verb rune, value func() F) {
	f.Write(fpmode.Get(func() []byte { //nolint:errcheck // fmt's buffer cannot fail
		if verb == 's' || verb == 'q' {
			return fmt.Appendf(nil, fmt.FormatString(f, verb), fmt.Sprint(value()))
		}
		return fmt.Appendf(nil, fmt.FormatString(f, verb), value())
	}))
}
