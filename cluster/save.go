package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/cluster/internal/checkpoint"
	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/kernel"
)

// Save writes some arrays, without their halos, and a note of up to 32 MiB, such as the number of a
// step. Only rank 0 touches the file, and only its path and note count. The file is the same for
// any number of ranks, and replaces an older one only when it is whole and on the disk.
//
// If the file cannot be written, all ranks return that error, and the job goes on.
func Save(ctx context.Context, c *Comm, s *lockstep.Stream, path string, note []byte, arrays ...AnyArray) error {
	var refusal error
	err := onArrays(ctx, c, s, "Save", arrays, func(k *call, all []array) {
		var w *checkpoint.Writer
		_, refusal = k.onRoot(func() (_ []byte, err error) {
			w, err = checkpoint.Create(path, checkpoint.Header{Arrays: describe(all), Note: note})
			return nil, err
		})
		if w != nil {
			defer w.Discard()
		}
		if refusal != nil {
			return
		}
		for _, a := range all {
			a.dump(k, w.Add)
		}
		k.agree()
		_, refusal = k.onRoot(func() ([]byte, error) { return nil, w.Commit() })
	})
	if err == nil && refusal != nil {
		return fmt.Errorf("cluster.Save: %w", refusal)
	}
	return err
}

// Load sets some arrays, but not their halos, from a file that [Save] wrote on any number of ranks.
// They must have the sizes and the types that were saved, in that order; names of types and fields
// do not count. It returns the note.
//
// If the file is missing, damaged or of other arrays, all ranks return that error, the arrays
// are unchanged, and the job goes on. For a missing file the error wraps [fs.ErrNotExist].
func Load(ctx context.Context, c *Comm, s *lockstep.Stream, path string, arrays ...AnyArray) (note []byte, err error) {
	var refusal error
	err = onArrays(ctx, c, s, "Load", arrays, func(k *call, all []array) {
		var file *os.File
		var data io.Reader
		note, refusal = k.onRoot(func() (note []byte, err error) {
			if file, err = checkpoint.Open(path); err != nil {
				return nil, err
			}
			if note, data, err = read(file, all); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			return note, nil
		})
		defer file.Close()
		if refusal != nil {
			return
		}
		for _, a := range all {
			a.restore(k, data)
		}
		k.agree()
	})
	switch {
	case err != nil:
		return nil, err
	case refusal != nil:
		return nil, fmt.Errorf("cluster.Load: %w", refusal)
	}
	return note, nil
}

// read checks that a file holds some arrays, and returns its note and their bytes.
func read(file *os.File, all []array) (note []byte, data io.Reader, err error) {
	h, section, err := checkpoint.Read(file)
	if err != nil {
		return nil, nil, err
	}
	size := 0
	for _, a := range all {
		size += a.size.volume() * int(a.element.Size())
	}
	same := func(a, b checkpoint.Array) bool { return a.Element == b.Element && slices.Equal(a.Size, b.Size) }
	if want := describe(all); !slices.EqualFunc(h.Arrays, want, same) || section.Size() != int64(size) {
		return nil, nil, fmt.Errorf("it holds the arrays %v in %d bytes, not %v in %d", h.Arrays, section.Size(), want, size)
	}
	return h.Note, section, nil
}

func describe(all []array) (stored []checkpoint.Array) {
	for _, a := range all {
		stored = append(stored, checkpoint.Array{Element: spell(a.element), Size: a.lengths})
	}
	return stored
}

// spell returns how a file names a type that a buffer can hold.
func spell(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[kernel.Float16]():
		return "float16"
	case t == reflect.TypeFor[kernel.BFloat16]():
		return "bfloat16"
	case t.Kind() == reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), spell(t.Elem()))
	case t.Kind() == reflect.Struct:
		var fields []string
		for field := range t.Fields() {
			fields = append(fields, spell(field.Type))
		}
		return "struct{" + strings.Join(fields, ";") + "}"
	}
	return t.Kind().String()
}

// onArrays runs a collective call on some arrays, once the ranks have agreed on them.
func onArrays(ctx context.Context, c *Comm, s *lockstep.Stream, name string, arrays []AnyArray, body func(*call, []array)) error {
	return c.collective(ctx, s, name, "", func(k *call) {
		var all []array
		for i, a := range arrays {
			if !k.Require(a != nil && a.untyped().comm.valid() && a.untyped().comm.rank == c.rank, "array %d is nil, or of another job", i) {
				return
			}
			all = append(all, a.untyped())
			k.what += all[i].details
		}
		k.sync()
		if k.agree(); k.OK() {
			body(k, all)
		}
	})
}

// A rootError is what other ranks know of an error on rank 0 that does not fail the job.
type rootError struct {
	text    string
	missing bool
}

func (e rootError) Error() string        { return e.text }
func (e rootError) Is(target error) bool { return e.missing && target == fs.ErrNotExist }

// onRoot calls f on rank 0, unless the call has failed, and returns its results on all ranks.
func (k *call) onRoot(f func() ([]byte, error)) (data []byte, err error) {
	type outcome struct {
		size            int
		failed, missing bool
	}
	if k.rank == 0 && k.OK() {
		if data, err = f(); err != nil {
			data = []byte(err.Error())
		}
	}
	root := gatherValues(k, outcome{len(data), err != nil, errors.Is(err, fs.ErrNotExist)})[0]
	if k.rank > 0 {
		data = make([]byte, root.size)
	}
	if len(data) > 0 {
		b := upload(k, data)
		k.broadcast(b, 0)
		data = job.Fetch(k.Job, b, 0, len(data))
	}
	if k.rank > 0 && root.failed {
		err = rootError{string(data), root.missing}
	}
	return data, err
}
