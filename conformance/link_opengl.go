//go:build cuda || opencl

package conformance

import _ "github.com/lockstep-go/lockstep/internal/gl/glcheck" // with these tags the executable loads C libraries anyway
