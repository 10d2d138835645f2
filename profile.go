package lockstep

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/profile"
)

// Profiling has the device time all its work, for [Device.Profile]. That adds some
// microseconds to each launch.
//
// LOCKSTEP_PROFILE does the same for all devices, and each prints its table to standard
// error when it is closed. The value is 1, or the name of a .json file for the timeline.
func Profiling() OpenOption { return func(c *config) { c.profiling = true } }

// A Profile says where a device's time has gone since it was opened.
type Profile struct {
	Kernels []KernelProfile // the longest time first

	timeline profile.Timeline
}

// A KernelProfile is the totals of one kernel, or of one kind of copy or fill.
type KernelProfile struct {
	Program, Name string   // the program is empty for copies and fills
	Callers       []string // the first few labels and library functions that it ran under
	Launches      int
	// Time is on the device's clock. Kernels that were built together share that time
	// equally in Build.
	Time, Build time.Duration
	// Registers and SpillBytes are a thread's, and the most of any code that ran. They
	// are zero where the driver does not tell.
	Registers, SpillBytes int
	// General counts the launches that ran the general code although the kernel has
	// faster. FailedPreconditions has the first few reasons, each with its source line.
	General             int
	FailedPreconditions []string
	// Emulated is the part of the device's emulations that the kernel pays for.
	Emulated backend.Emulation
}

// Profile waits for the work of all streams, and returns what it and all before it has
// cost. It leaves faults to the streams' own waits. A device that is closed still answers.
func (d *Device) Profile(ctx context.Context) (*Profile, error) {
	if err := d.validWith(ctx); err != nil {
		return nil, err
	}
	log := d.queues.Profile
	if log == nil {
		return nil, errs.Invalid("the device was opened without the Profiling option")
	}
	if err := d.queues.Drain(ctx); err != nil {
		return nil, err
	}
	p := &Profile{timeline: log.Timeline()}
	for _, row := range log.Rows() {
		p.Kernels = append(p.Kernels, KernelProfile(row))
	}
	return p, nil
}

// String returns a table with a line for each kernel.
func (p *Profile) String() string {
	if p == nil {
		return "<nil>"
	}
	rows := make([]profile.Row, len(p.Kernels))
	for i, k := range p.Kernels {
		rows[i] = profile.Row(k)
	}
	return profile.Table(rows)
}

// WriteTimeline writes the work of all streams, and the builds, as JSON that Perfetto
// opens. It holds the first 2²⁰ pieces of work.
func (p *Profile) WriteTimeline(w io.Writer) error {
	if p == nil || w == nil {
		return errs.Nil("profile or the writer")
	}
	return p.timeline.Write(w)
}

// A profileReport is what LOCKSTEP_PROFILE asks for.
type profileReport struct {
	table    bool
	timeline string // a file's name, or empty
}

func profileFromEnvironment() (profileReport, error) {
	switch value := strings.TrimSpace(os.Getenv("LOCKSTEP_PROFILE")); {
	case value == "" || value == "0":
		return profileReport{}, nil
	case value == "1":
		return profileReport{table: true}, nil
	case strings.HasSuffix(value, ".json"):
		return profileReport{true, value}, nil
	default:
		return profileReport{}, errs.Invalid("LOCKSTEP_PROFILE is %q: want 0, 1 or the name of a .json file", value)
	}
}

// write reports on a device that has closed.
func (r profileReport) write(d *Device) error {
	if !r.table {
		return nil
	}
	log := d.queues.Profile
	fmt.Fprintf(os.Stderr, "lockstep: profile of %s\n%s", d, profile.Table(log.Rows()))
	if r.timeline == "" {
		return nil
	}
	if err := log.Timeline().Save(r.timeline); err != nil {
		fmt.Fprintln(os.Stderr, "lockstep: the timeline is lost:", err) // a deferred Close drops its error
		return fmt.Errorf("LOCKSTEP_PROFILE: %w", err)
	}
	return nil
}
