//go:build cuda

package lockstep

import _ "github.com/lockstep-go/lockstep/backend/cuda" // registers itself
