package main

// The command has every backend whatever the build tags, since "go tool" takes
// none. It has the bundled kernels so that it can warm them, and the conformance
// cases for OpenGL.
import (
	_ "github.com/lockstep-go/lockstep/backend/cuda"
	_ "github.com/lockstep-go/lockstep/backend/opencl"
	_ "github.com/lockstep-go/lockstep/internal/clustercheck"
	_ "github.com/lockstep-go/lockstep/internal/gl/glcheck"
	_ "github.com/lockstep-go/lockstep/kernelsrc/fft"
	_ "github.com/lockstep-go/lockstep/kernelsrc/imaging"
	_ "github.com/lockstep-go/lockstep/kernelsrc/linalg"
	_ "github.com/lockstep-go/lockstep/kernelsrc/parallel"
	_ "github.com/lockstep-go/lockstep/kernelsrc/random"
	_ "github.com/lockstep-go/lockstep/kernelsrc/sparse"
)
