package output

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRefusesBeforeTheWork(t *testing.T) {
	dir := t.TempDir()
	kept := filepath.Join(dir, "kept")
	if err := os.WriteFile(kept, []byte("old"), 0o444); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"", dir, kept, filepath.Join(kept, "x"), filepath.Join(dir, "absent", "x"), filepath.Join(dir, strings.Repeat("x", 300))} {
		for _, err := range []error{Check(name), Write(name, []byte("new")), Make(name, func(io.Writer) error { return errors.New("it has begun") })} {
			if err == nil || !strings.HasPrefix(err.Error(), "cannot write") || strings.Contains(err.Error(), ".partial-") {
				t.Errorf("%q gives %v", name, err)
			}
		}
	}
	left, _ := os.ReadDir(dir)
	if data, err := os.ReadFile(kept); err != nil || string(data) != "old" || len(left) != 1 {
		t.Errorf("got %q and %v, beside %v", data, err, left)
	}
}

func TestReplacesTheFileBehindALink(t *testing.T) {
	dir := t.TempDir()
	file, link := filepath.Join(dir, strings.Repeat("long", 60)), filepath.Join(dir, "link")
	if err := errors.Join(os.WriteFile(file, []byte("old and longer"), 0o600), os.Symlink(file, link)); err != nil {
		t.Skip(err)
	}
	if err := Check(link, file); err == nil || !strings.Contains(err.Error(), "is an input") {
		t.Errorf("a link to an input gives %v", err)
	}
	err := errors.Join(Check(link), Write(link, []byte("new")), Check(os.DevNull), Write(os.DevNull, nil))
	left, _ := os.ReadDir(dir)
	if data, _ := os.ReadFile(file); err != nil || string(data) != "new" || len(left) != 2 {
		t.Errorf("got %q and %v, beside %v", data, err, left)
	}
}

func TestKeepsALinkToNothingAndTheMode(t *testing.T) {
	dir := t.TempDir()
	file, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	if err := os.Symlink("file", link); err != nil {
		t.Skip(err)
	}
	if err := errors.Join(Write(link, nil), os.Chmod(file, 0o666), Write(link, []byte("new"))); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(file); err != nil || info.Mode() != 0o666 || info.Size() != 3 {
		t.Errorf("got %v and %v", info, err)
	}
}

func TestAppendsToStandardOutput(t *testing.T) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	defer func(old *os.File) { os.Stdout = old }(os.Stdout)
	os.Stdout = log
	_, err = log.WriteString("old ")
	err = errors.Join(err, Check(log.Name()), Write(log.Name(), []byte("new")))
	if data, _ := os.ReadFile(log.Name()); err != nil || string(data) != "old new" {
		t.Errorf("got %q and %v", data, err)
	}
}
