// Package digest reads and writes records of results: text files that give a
// SHA-256 for each name, and say which devices agreed on them.
//
// It imports only package backend.
package digest

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/lockstep-go/lockstep/backend"
)

// A file's first line is the title and the version.
const (
	title   = "lockstep digests"
	version = "1"
)

// ErrForeign marks a file that is not a record, or not of this version.
var ErrForeign = errors.New("not a record of digests that this version can read")

// A Sum is the SHA-256 of a result's bytes.
type Sum = [sha256.Size]byte

// A Record is the content of a file.
type Record struct {
	Devices []string // as [Describe] spells them
	Sums    map[string]Sum
}

// Describe names a device for a record.
func Describe(d backend.DeviceInfo) string { return fmt.Sprintf("%s (%s, %s)", d.ID, d.Name, d.Driver) }

// Format returns the file, which has one entry to a line, in order of name.
func (r Record) Format() []byte {
	text := fmt.Appendln(nil, title, version)
	for _, d := range r.Devices {
		text = fmt.Appendf(text, "device %q\n", d)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Sums)) {
		text = fmt.Appendf(text, "%x %q\n", r.Sums[name], name)
	}
	return text
}

// Parse reads a file. It skips blank lines, and those that start with #.
func Parse(data []byte) (Record, error) {
	var r Record
	for i, line := range strings.Split(decode(data), "\n") {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case r.Sums != nil:
			if err := r.add(line); err != nil {
				return Record{}, fmt.Errorf("line %d is damaged: %w", i+1, err)
			}
		case line != title+" "+version:
			return Record{}, fmt.Errorf("%w: it starts with %.40q, not %q", ErrForeign, line, title+" "+version)
		default:
			r.Sums = map[string]Sum{}
		}
	}
	if r.Sums == nil {
		return Record{}, errors.New("the file is empty")
	}
	return r, nil
}

// decode returns the text of a file in UTF-8, or in UTF-16 with a byte order mark.
func decode(data []byte) string {
	var order binary.ByteOrder
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		order = binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		order = binary.BigEndian
	default:
		return strings.TrimPrefix(string(data), "\ufeff")
	}
	var units []uint16
	for data = data[2:]; len(data) >= 2; data = data[2:] {
		units = append(units, order.Uint16(data))
	}
	return string(utf16.Decode(units)) + strings.Repeat("\ufffd", len(data)) // an odd byte is damage
}

func (r *Record) add(line string) error {
	word, quoted, _ := strings.Cut(line, " ")
	name, err := strconv.Unquote(strings.TrimSpace(quoted))
	if word == "device" && err == nil {
		r.Devices = append(r.Devices, name)
		return nil
	}
	sum, hexErr := hex.DecodeString(word)
	if err != nil || hexErr != nil || len(sum) != sha256.Size {
		return fmt.Errorf("want 64 hex digits and a quoted name, not %.100q", line)
	}
	if _, ok := r.Sums[name]; ok {
		return fmt.Errorf("%q has a digest already", name)
	}
	r.Sums[name] = Sum(sum)
	return nil
}
