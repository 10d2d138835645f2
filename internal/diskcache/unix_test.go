//go:build linux || darwin

package diskcache

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func TestEntriesArePrivate(t *testing.T) {
	c := New(filepath.Join(t.TempDir(), "new"))
	ok(t, c.Put(Key{}, []byte("code")))
	for _, path := range []string{c.dir, c.path(Key{})} {
		info, err := os.Stat(path)
		ok(t, err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", path, info.Mode())
		}
	}
}

const dirVariable = "LOCKSTEP_TEST_WRITER"

// writer returns a command that runs the calling test again, on the folder of c.
func writer(t *testing.T, c *Cache) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), dirVariable+"="+c.dir)
	return cmd
}

func TestKillDuringAWrite(t *testing.T) {
	const size = 1 << 20
	if dir := os.Getenv(dirVariable); dir != "" {
		for n := byte(0); ; n++ {
			ok(t, New(dir).Put(Key{}, bytes.Repeat([]byte{n}, size)))
		}
	}

	c := New(t.TempDir())
	ok(t, c.Put(Key{}, make([]byte, size)))
	cmd := writer(t, c)
	ok(t, cmd.Start())
	// Freeze the writer again and again, until it is caught with an unfinished file.
	for files := 1; files == 1; {
		ok(t, cmd.Process.Signal(syscall.SIGCONT))
		time.Sleep(time.Millisecond)
		ok(t, cmd.Process.Signal(syscall.SIGSTOP))
		_, err := syscall.Wait4(cmd.Process.Pid, nil, syscall.WUNTRACED, nil)
		ok(t, err)
		if got := c.Get(Key{}); len(got) != size || bytes.Count(got, got[:1]) != size {
			t.Fatalf("got %d bytes, want one whole entry", len(got))
		}
		files, _, err = c.Usage()
		ok(t, err)
	}
	ok(t, cmd.Process.Kill())
	if cmd.Wait() == nil {
		t.Fatal("the writer outlived its kill")
	}

	if got := c.Get(Key{}); len(got) != size {
		t.Errorf("got %d bytes after the kill, want the last whole entry", len(got))
	}
	ok(t, c.Put(Key{}, []byte("next")))
	if got := c.Get(Key{}); string(got) != "next" {
		t.Errorf("got %d bytes, want what was put after the kill", len(got))
	}
}

func TestFullDiskKeepsTheOldEntry(t *testing.T) {
	if dir := os.Getenv(dirVariable); dir != "" {
		ok(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: 1 << 20}))
		if New(dir).Put(Key{}, make([]byte, 2<<20)) == nil {
			t.Fatal("Put did not notice")
		}
		return
	}

	c := New(t.TempDir())
	ok(t, c.Put(Key{}, []byte("old")))
	if out, err := writer(t, c).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if files, _, _ := c.Usage(); files != 1 || string(c.Get(Key{})) != "old" {
		t.Errorf("%d files are left, and the entry is %q", files, c.Get(Key{}))
	}
}
