package cluster_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/lockstep-go/lockstep/cluster"
)

func TestSaveKeepsLinksAndPermissions(t *testing.T) {
	dir := t.TempDir()
	link, file := filepath.Join(dir, "link"), filepath.Join(dir, "scratch", "state")
	if err := errors.Join(os.Mkdir(filepath.Dir(file), 0o777), os.Symlink("scratch/state", link)); err != nil {
		t.Fatal(err)
	}
	onRanks(t, 1, func(r *rank) {
		check(cluster.Save(r.ctx, r.Comm, r.s, link, []byte("first")))
		check(os.Chmod(file, 0o620))
		check(cluster.Save(r.ctx, r.Comm, r.s, link, []byte("second")))
		equal("the note", string(must(cluster.Load(r.ctx, r.Comm, r.s, file))), "second")
		equal("the mode", must(os.Stat(file)).Mode(), 0o620)
	})
}

func TestOnlyRegularFiles(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o666); err != nil {
		t.Fatal(err)
	}
	onRanks(t, 2, func(r *rank) {
		for _, err := range []error{cluster.Save(r.ctx, r.Comm, r.s, pipe, nil), second(cluster.Load(r.ctx, r.Comm, r.s, pipe))} {
			equal(fmt.Sprintf("whether %q refuses a pipe", err), strings.Contains(fmt.Sprint(err), "no regular file"), true)
		}
		equal("the file's type", must(os.Stat(pipe)).Mode().Type(), fs.ModeNamedPipe)
	})
}
