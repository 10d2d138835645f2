//go:build opencl

package lockstep

import _ "github.com/lockstep-go/lockstep/backend/opencl" // registers itself
