package kerneltest

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/internal/digest"
)

const howToRecord = "run the test with LOCKSTEP_RECORD=1, best on a machine with a GPU, and commit the file"

// CompareRecorded is like [Compare], and also fails unless the results have the
// digests in the file at path, which is this test's own. So a machine without a
// GPU can check the bytes that one gave.
//
// With LOCKSTEP_RECORD=1 in the environment, and never otherwise, it writes the
// file instead, provided that all devices agree. The devices that the file
// names stay in it for as long as its digests do.
func CompareRecorded(t *testing.T, path string, run func(*T)) {
	t.Helper()
	agreed, devices := compare(t, run)
	if agreed == nil {
		return
	}
	now := digest.Record{Devices: devices, Sums: map[string]digest.Sum{}}
	for name, r := range agreed {
		now.Sums[name] = sha256.Sum256(r.bytes)
	}
	var err error
	if os.Getenv("LOCKSTEP_RECORD") == "1" {
		err = record(t, path, now)
	} else {
		err = verify(path, now)
	}
	if err != nil {
		t.Errorf("%s: %v", path, err)
	}
}

func load(path string) (digest.Record, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return digest.Record{}, err
	}
	return digest.Parse(data)
}

func record(t *testing.T, path string, now digest.Record) error {
	t.Helper()
	then, err := load(path)
	if errors.Is(err, digest.ErrForeign) {
		return fmt.Errorf("%w; remove the file to record in its place", err)
	}
	if maps.Equal(then.Sums, now.Sums) {
		now.Devices = slices.Concat(then.Devices, without(now.Devices, then.Devices))
	} else if gone := without(then.Devices, now.Devices); len(gone) > 0 {
		t.Logf("%s: the digests have changed, so these devices no longer vouch for them: %q", path, gone)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, now.Format(), 0o666)
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return slices.Contains(some, s) })
}

func verify(path string, now digest.Record) error {
	then, err := load(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("no digests are recorded yet; " + howToRecord)
	case errors.Is(err, digest.ErrForeign):
		return err
	case err != nil:
		return fmt.Errorf("%w; restore it, or %s", err, howToRecord)
	}
	names := slices.Sorted(maps.Keys(now.Sums))
	if recorded := slices.Sorted(maps.Keys(then.Sums)); !slices.Equal(recorded, names) {
		return fmt.Errorf("the record is stale: it has %q, and the test keeps %q; %s", recorded, names, howToRecord)
	}
	changed := slices.DeleteFunc(names, func(name string) bool { return now.Sums[name] == then.Sums[name] })
	if len(changed) > 0 {
		return fmt.Errorf("the bytes of %q are not those recorded on\n\t%s\nIf a kernel or its input has changed on purpose, %s",
			changed, strings.Join(then.Devices, "\n\t"), howToRecord)
	}
	return nil
}
