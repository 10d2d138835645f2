// Record turns the output of "lockstep conform -json", on its standard input,
// into the digests that package conformance holds.
//
// Usage:
//
//	record conformance/digests.txt <report.json
//
// It writes nothing unless the report has every case, a GPU took part, and all
// devices that ran a case gave the bytes that it expects. The digests that the
// report was checked against do not count.
package main

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/conformance"
	"github.com/lockstep-go/lockstep/internal/digest"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: record digests.txt <report.json")
	}
	record, err := agreed(os.Stdin, conformance.Cases())
	if err == nil {
		err = os.WriteFile(os.Args[1], record.Format(), 0o666)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// agreed returns the digests of a report that should have the given cases.
func agreed(text io.Reader, cases []string) (digest.Record, error) {
	record := digest.Record{Sums: map[string]digest.Sum{}}
	var report conformance.Report
	if err := json.NewDecoder(text).Decode(&report); err != nil {
		return record, fmt.Errorf("reading the report: %w", err)
	}
	var errs []error
	if !slices.EqualFunc(report.Cases, cases, func(c conformance.Case, name string) bool { return c.Name == name }) {
		errs = append(errs, errors.New("the report is of other cases than this checkout has"))
	}
	if !slices.ContainsFunc(report.Devices, func(d conformance.Device) bool { return d.Kind == backend.GPU }) {
		errs = append(errs, errors.New("no GPU took part"))
	}
	for _, d := range report.Devices {
		record.Devices = append(record.Devices, digest.Describe(backend.DeviceInfo{ID: d.ID, Name: d.Name, Driver: d.Driver}))
	}
	for _, c := range report.Cases {
		for d, r := range c.Results {
			sum, _ := hex.DecodeString(r.Digest)
			switch earlier, ok := record.Sums[c.Name]; {
			case r.Status == conformance.Skipped:
			case len(sum) != len(earlier) || ok && earlier != digest.Sum(sum):
				errs = append(errs, fmt.Errorf("%s failed %s: %s", report.Devices[d].ID, c.Name, r.Reason))
			default:
				record.Sums[c.Name] = digest.Sum(sum)
			}
		}
		if _, ok := record.Sums[c.Name]; !ok {
			errs = append(errs, fmt.Errorf("no device passed %s", c.Name))
		}
	}
	return record, errors.Join(errs...)
}
