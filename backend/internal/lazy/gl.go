package lazy

import "github.com/lockstep-go/lockstep/backend"

// GLHardware is [Hardware] that may render for OpenGL.
type GLHardware interface {
	DrivesGL(backend.GLContext) bool
}

func (d *driver[H]) DrivesGL(index int, c backend.GLContext) bool {
	all, err := d.hardware()
	if err != nil {
		return false
	}
	hw, ok := any(all[index]).(GLHardware)
	return ok && hw.DrivesGL(c)
}
