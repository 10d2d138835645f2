// Package output writes the file that holds a program's result, without losing
// either the result or the file that was there before.
package output

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Check finds out, before the work is done, that [Write] would fail or replace an input.
func Check(name string, inputs ...string) error {
	if old, err := os.Stat(name); err == nil {
		for _, input := range inputs {
			if in, err := os.Stat(input); err == nil && os.SameFile(in, old) {
				return fmt.Errorf("%s is an input: choose another file with -out", name)
			}
		}
	}
	f, _, err := create(name)
	if f != nil {
		err = errors.Join(f.Close(), os.Remove(f.Name()))
	}
	return describe(name, err)
}

// IsStandard reports whether a name leads to standard output, as /dev/stdout does.
func IsStandard(name string) bool {
	named, err1 := os.Stat(name)
	standard, err2 := os.Stdout.Stat()
	return err1 == nil && err2 == nil && os.SameFile(named, standard)
}

// Write writes a file. One that exists is replaced only by a whole new one.
func Write(name string, data []byte) error {
	if IsStandard(name) { // the shell may have opened it for appending
		_, err := os.Stdout.Write(data)
		return describe(name, err)
	}
	f, target, err := create(name)
	if err != nil {
		return describe(name, err)
	} else if f == nil {
		return os.WriteFile(name, data, 0o666)
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
		err = os.Rename(f.Name(), target)
	}
	if err != nil {
		_ = os.Remove(f.Name()) // the first error says more
	}
	return describe(name, err)
}

// create returns a temporary file, and the name that it should take once it is whole.
// There is no such file for a pipe or a device, which must be written directly.
func create(name string) (f *os.File, target string, err error) {
	mode := fs.FileMode(0o666)
	old, err := os.Stat(name)
	switch {
	case name == "":
		return nil, "", errors.New("the name is empty")
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, "", err
	case old.IsDir():
		return nil, "", errors.New("it is a directory")
	case !old.Mode().IsRegular() || IsStandard(name):
		return nil, "", nil
	case old.Mode()&0o222 == 0: // renaming would replace it all the same
		return nil, "", errors.New("it is read-only")
	default:
		mode = old.Mode()
	}
	target = behindLinks(name)
	dir, _ := filepath.Split(target)
	f, err = os.OpenFile(dir+".output-"+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err == nil && old != nil {
		_ = f.Chmod(mode) // undoes the umask, on a file system that has modes
	}
	return f, target, err
}

// behindLinks follows symbolic links to a file, which need not exist. They must have no cycle.
func behindLinks(name string) string {
	next, err := os.Readlink(name)
	if err != nil {
		return name
	}
	if dir, _ := filepath.Split(name); !filepath.IsAbs(next) {
		next = dir + next // Join would take ".." back through a link to a folder
	}
	return behindLinks(next)
}

// describe names the user's file in an error, in place of the temporary one.
func describe(name string, err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	return fmt.Errorf("cannot write %q: %w", name, err)
}
