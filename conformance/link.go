//go:build cuda || opencl

package conformance

// With these tags the executable loads C libraries anyway.
import (
	_ "github.com/lockstep-go/lockstep/internal/clustercheck"
	_ "github.com/lockstep-go/lockstep/internal/gl/glcheck"
)
