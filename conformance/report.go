package conformance

import (
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/lockstep-go/lockstep/backend"
)

const reportVersion = 1

// A Report is what [Run] found. Its JSON form is that of "lockstep conform -json".
type Report struct {
	Version    int      `json:"version"` // of the JSON form
	Devices    []Device `json:"devices"`
	RecordedOn []string `json:"recordedOn"` // the devices that agreed on the recorded digests
	Cases      []Case   `json:"cases"`
}

// A Device is one that was checked. The fields are those of [backend.DeviceInfo].
type Device struct {
	ID     string             `json:"id"`
	Name   string             `json:"name"`
	Driver string             `json:"driver"`
	Kind   backend.DeviceKind `json:"kind"`
	Unfit  string             `json:"unfit,omitempty"`

	Emulated backend.Emulation `json:"emulated,omitempty"`
}

// A Case is one check.
type Case struct {
	Name     string `json:"name"`
	Recorded bool   `json:"recorded"` // there is a digest that its bytes must have
	// Provisional is set if no GPU has given that digest, and so RecordedOn does not apply.
	Provisional bool     `json:"provisional,omitempty"`
	Results     []Result `json:"results"` // one for each of the report's devices
}

// A Result is what one case found on one device.
type Result struct {
	Status Status `json:"status"`
	Reason string `json:"reason,omitempty"` // for a failure or a skip
	// Digest is the SHA-256, in hex, of the bytes that the device gave, if they
	// were those that the case expects.
	Digest string `json:"digest,omitempty"`
}

// A Status says how a case ended.
type Status string

// The ways that a case can end.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped" // the device lacks something; this is not a pass
)

// Err returns nil if all devices conform: none failed a case, none is unfit for
// Go kernels, and none skipped every case. Otherwise it has a line for each that
// does not. [Report.String] gives the details.
func (r *Report) Err() error {
	var errs []error
	for d, dev := range r.Devices {
		switch n := r.count(d); {
		case n[Failed] > 0:
			errs = append(errs, fmt.Errorf("%s failed %d of %d cases", dev.ID, n[Failed], len(r.Cases)))
		case dev.Unfit != "":
			errs = append(errs, fmt.Errorf("%s cannot run Go kernels: %s", dev.ID, dev.Unfit))
		case n[Passed] == 0:
			errs = append(errs, fmt.Errorf("%s skipped every case", dev.ID))
		}
	}
	return errors.Join(errs...)
}

func (r *Report) count(device int) map[Status]int {
	n := map[Status]int{}
	for _, c := range r.Cases {
		n[c.Results[device].Status]++
	}
	return n
}

// String returns a table of cases by devices, the reasons for skips and
// failures, and the totals.
func (r *Report) String() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(w, "case\t")
	for _, dev := range r.Devices {
		fmt.Fprint(w, dev.ID, "\t")
	}
	fmt.Fprintln(w, "digest")
	recorded := 0
	for _, c := range r.Cases {
		fmt.Fprint(w, c.Name, "\t")
		for _, result := range c.Results {
			fmt.Fprint(w, map[Status]string{Passed: "ok", Failed: "FAIL", Skipped: "skip"}[result.Status], "\t")
		}
		switch {
		case c.Provisional:
			fmt.Fprintln(w, "provisional")
		case c.Recorded:
			recorded++
			fmt.Fprintln(w, "recorded")
		default:
			fmt.Fprintln(w, "none")
		}
	}
	_ = w.Flush() // a strings.Builder takes everything

	text.WriteString(r.reasons(Skipped) + r.reasons(Failed))
	fmt.Fprintf(&text, "\n%d of %d cases have a recorded digest.\n", recorded, len(r.Cases))
	for _, dev := range r.RecordedOn {
		fmt.Fprintln(&text, "  recorded on", dev)
	}
	fmt.Fprintln(w)
	for d, dev := range r.Devices {
		n := r.count(d)
		name := dev.Name
		if dev.Emulated != 0 {
			name += ", emulating " + dev.Emulated.String()
		}
		fmt.Fprintf(w, "%s\t%d passed,\t%d skipped,\t%d failed\t%s\n", dev.ID, n[Passed], n[Skipped], n[Failed], name)
	}
	_ = w.Flush()
	return text.String()
}

// reasons returns a paragraph on the results with the given status, if there are any.
func (r *Report) reasons(s Status) string {
	var text strings.Builder
	for _, c := range r.Cases {
		for d, result := range c.Results {
			if result.Status == s {
				fmt.Fprintf(&text, "\n%s %s %s: %s", r.Devices[d].ID, s, c.Name, strings.ReplaceAll(result.Reason, "\n", "\n\t"))
			}
		}
	}
	if text.Len() == 0 {
		return ""
	}
	return text.String() + "\n"
}
