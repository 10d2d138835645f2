// Record turns the output of "lockstep conform -json", on its standard input,
// into the digests that package conformance holds.
//
// Usage:
//
//	record conformance <report.json
//
// If a GPU took part, the report must have every case, and replaces all digests.
// Any other report only gives provisional digests to those of its cases that no GPU
// has run. Nothing is written unless all devices that ran a case gave the bytes that
// it expects. The digests that the report was checked against do not count.
package main

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/conformance"
	"github.com/lockstep-go/lockstep/internal/digest"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: record folder <report.json")
	}
	if err := record(os.Args[1], os.Stdin, conformance.Cases()); err != nil {
		log.Fatal(err)
	}
}

// record updates the files in dir, which are for the given cases, from a report.
func record(dir string, text io.Reader, cases []string) error {
	var report conformance.Report
	if err := json.NewDecoder(text).Decode(&report); err != nil {
		return fmt.Errorf("reading the report: %w", err)
	}
	seen, err := agreed(report)
	if err != nil {
		return err
	}
	finalFile, provisionalFile := filepath.Join(dir, "digests.txt"), filepath.Join(dir, "provisional.txt")

	if slices.ContainsFunc(report.Devices, func(d conformance.Device) bool { return d.Kind == backend.GPU }) {
		if !slices.EqualFunc(report.Cases, cases, func(c conformance.Case, name string) bool { return c.Name == name }) {
			return errors.New("the report is of other cases than this checkout has")
		}
		return errors.Join(write(finalFile, seen), write(provisionalFile, digest.Record{}))
	}

	final, finalErr := read(finalFile)
	provisional, err := read(provisionalFile)
	if err := errors.Join(finalErr, err); err != nil {
		return err
	}
	maps.Copy(provisional.Sums, seen.Sums)
	maps.DeleteFunc(provisional.Sums, func(name string, _ digest.Sum) bool {
		_, isFinal := final.Sums[name]
		return isFinal || !slices.Contains(cases, name)
	})
	provisional.Devices = seen.Devices
	return write(provisionalFile, provisional)
}

// agreed returns the digests of a report, or says where its devices differ.
func agreed(report conformance.Report) (digest.Record, error) {
	record := digest.Record{Sums: map[string]digest.Sum{}}
	for _, d := range report.Devices {
		record.Devices = append(record.Devices, digest.Describe(backend.DeviceInfo{ID: d.ID, Name: d.Name, Driver: d.Driver}))
	}
	var errs []error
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

func read(file string) (digest.Record, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return digest.Record{}, err
	}
	return digest.Parse(text)
}

func write(file string, r digest.Record) error { return os.WriteFile(file, r.Format(), 0o666) }
