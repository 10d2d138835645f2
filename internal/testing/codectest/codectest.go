// Package codectest checks that values survive the standard library's encodings.
//
// It imports nothing of this module.
package codectest

import (
	"bytes"
	"encoding"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"errors"
	"slices"
	"testing"
)

// RoundTrip takes the values through JSON, gob and encoding/binary, inside a slice
// of structs, and through text if they have a form there.
func RoundTrip[T comparable](t *testing.T, values ...T) {
	t.Helper()
	type record struct{ Value T }
	in := make([]record, len(values))
	for i, v := range values {
		in[i].Value = v
	}
	for name, through := range map[string]func(b *bytes.Buffer, out []record) error{
		"JSON": func(b *bytes.Buffer, out []record) error {
			return errors.Join(json.NewEncoder(b).Encode(in), json.NewDecoder(b).Decode(&out))
		},
		"gob": func(b *bytes.Buffer, out []record) error {
			return errors.Join(gob.NewEncoder(b).Encode(in), gob.NewDecoder(b).Decode(&out))
		},
		"binary": func(b *bytes.Buffer, out []record) error {
			return errors.Join(binary.Write(b, binary.BigEndian, in), binary.Read(b, binary.BigEndian, out))
		},
	} {
		out := make([]record, len(in))
		if err := through(new(bytes.Buffer), out); err != nil || !slices.Equal(in, out) {
			t.Errorf("values of %T do not survive %s; the error is %v", values[0], name, err)
		}
	}
	for _, v := range values {
		if m, ok := any(v).(encoding.TextMarshaler); ok {
			var back T
			text, err := m.MarshalText()
			if err = errors.Join(err, any(&back).(encoding.TextUnmarshaler).UnmarshalText(text)); err != nil || back != v {
				t.Fatalf("the text %q comes back as %v, %v", text, back, err)
			}
		}
	}
}
