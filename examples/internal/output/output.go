// Package output writes the file that holds a program's result, without losing
// either the result or the file that was there before.
package output

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/lockstep-go/lockstep/internal/safefile"
)

// Check finds out, before the work is done, that [Write] would fail or replace an input.
func Check(name string, inputs ...string) error {
	if old, err := os.Stat(name); err == nil {
		for _, input := range inputs {
			if in, err := os.Stat(input); err == nil && os.SameFile(in, old) {
				return fmt.Errorf("%s is an input: choose another name for the output", name)
			}
		}
	}
	if IsStandard(name) {
		return nil
	}
	f, err := safefile.Create(name)
	if errors.Is(err, safefile.ErrNotRegular) {
		return nil
	} else if err == nil {
		f.Discard()
	}
	return describe(name, err)
}

// IsStandard reports whether a name leads to standard output, as /dev/stdout does.
func IsStandard(name string) bool {
	named, err1 := os.Stat(name)
	standard, err2 := os.Stdout.Stat()
	return err1 == nil && err2 == nil && os.SameFile(named, standard)
}

// Write writes a file. One that exists is replaced only by a whole new one. A pipe or
// a device is written directly.
func Write(name string, data []byte) error {
	if IsStandard(name) { // the shell may have opened it for appending
		_, err := os.Stdout.Write(data)
		return describe(name, err)
	}
	f, err := safefile.Create(name)
	if errors.Is(err, safefile.ErrNotRegular) {
		return os.WriteFile(name, data, 0o666)
	} else if err != nil {
		return describe(name, err)
	}
	defer f.Discard()
	if _, err = f.Write(data); err == nil {
		err = f.Commit()
	}
	return describe(name, err)
}

// Make calls [Check], then work, and then [Write] with what that has written.
func Make(name string, work func(io.Writer) error) error {
	if err := Check(name); err != nil {
		return err
	}
	var data bytes.Buffer
	if err := work(&data); err != nil {
		return err
	}
	return Write(name, data.Bytes())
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
