package diskcache

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnyDamageIsAMiss(t *testing.T) {
	c := New(t.TempDir())
	ok(t, c.Put(Key{1}, []byte("code")))
	if got := c.Get(Key{1}); string(got) != "code" {
		t.Fatalf("got %q back", got)
	}
	whole, err := os.ReadFile(c.path(Key{1}))
	ok(t, err)

	misses := func(key Key, file []byte) {
		ok(t, os.WriteFile(c.path(key), file, 0o600))
		if got := c.Get(key); got != nil {
			t.Errorf("got %q from the file %q", got, file)
		}
	}
	misses(Key{2}, whole)
	misses(Key{1}, append(bytes.Clone(whole), 0))
	for i := range whole {
		misses(Key{1}, whole[:i])
		flipped := bytes.Clone(whole)
		flipped[i] ^= 1
		misses(Key{1}, flipped)
	}
}

func TestLeastRecentlyUsedMakesRoom(t *testing.T) {
	data := make([]byte, 1000)
	c := &Cache{dir: t.TempDir(), limit: 3500}
	for i := range byte(3) {
		ok(t, c.Put(Key{i}, data))
		ok(t, os.Chtimes(c.path(Key{i}), time.Time{}, time.Now().Add(time.Duration(int(i)-9)*time.Hour)))
	}
	c.Get(Key{0})
	ok(t, c.Put(Key{3}, data))
	ok(t, c.Put(Key{4}, make([]byte, 4000))) // too large to keep, and must not push the others out
	for i, want := range []bool{true, false, true, true, false} {
		if got := c.Get(Key{byte(i)}) != nil; got != want {
			t.Errorf("entry %d kept: %v, want %v", i, got, want)
		}
	}
}

func TestOnlyOurFilesAreRemoved(t *testing.T) {
	c := &Cache{dir: t.TempDir(), limit: 100}
	thesis, dead, writing := filepath.Join(c.dir, "thesis.lsbin"), c.path(Key{1})+".123", c.path(Key{2})+".456"
	for _, path := range []string{thesis, dead, writing} {
		ok(t, os.WriteFile(path, []byte("x"), 0o600))
		if path != writing {
			ok(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
		}
	}
	ok(t, c.Put(Key{}, []byte("code")))
	if n, size, err := c.Usage(); n != 2 || size != int64(headerSize+5) || err != nil {
		t.Errorf("Usage = %d, %d, %v; want the entry and the one being written", n, size, err)
	}
	ok(t, c.Clear())
	if left, _ := filepath.Glob(filepath.Join(c.dir, "*")); len(left) != 1 || left[0] != thesis {
		t.Errorf("Clear left %q", left)
	}
}
