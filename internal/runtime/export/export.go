// Package export is the stored format of an exported program: magic, a version
// byte, the SHA-256 of the rest, and a file of wire.go as a gob.
//
// Of this module, it imports backend, sources, errs and recipe.
package export

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/recipe"
)

const (
	magic   = "lockstep program"
	version = 1
)

// A Binary is used only where the same key is computed again, so it can never be
// taken for the code of other source, another driver or another release.
type Binary struct {
	Format string // the device's, to rule it out before compiling anything
	Key    [sha256.Size]byte
	Code   []byte // empty if the device has no binaries
}

// Encode returns the export of a program.
func Encode(r recipe.Recipe, b Binary) ([]byte, error) {
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(toWire(r, b)); err != nil {
		return nil, err
	}
	sum := sha256.Sum256(body.Bytes())
	return bytes.Join([][]byte{[]byte(magic), {version}, sum[:], body.Bytes()}, nil), nil
}

// Decode is the inverse of Encode.
func Decode(data []byte) (r recipe.Recipe, b Binary, err error) {
	rest, ok := bytes.CutPrefix(data, []byte(magic))
	switch {
	case !ok || len(rest) == 0:
		return r, b, errs.Invalid("the data is not an exported program")
	case rest[0] != version:
		return r, b, errs.Unsupported("the exported program has format %d, and this release reads %d", rest[0], version)
	}
	var file wireFile
	sum, body := rest[1:min(len(rest), 1+sha256.Size)], rest[min(len(rest), 1+sha256.Size):]
	if want := sha256.Sum256(body); !bytes.Equal(sum, want[:]) ||
		gob.NewDecoder(bytes.NewReader(body)).Decode(&file) != nil || len(file.Recipe.Package.Files) == 0 {
		return r, b, errs.Invalid("the exported program is damaged or cut short")
	}
	r, b = fromWire(file)
	return r, b, nil
}
