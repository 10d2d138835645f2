package export_test

import (
	"bytes"
	"os"
	"reflect"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/export"
	"github.com/lockstep-go/lockstep/internal/runtime/recipe"
	rt "github.com/lockstep-go/lockstep/internal/testing/runtimetest"
)

// full has every field set.
func full() (recipe.Recipe, export.Binary) {
	settings := func(text string) recipe.Settings {
		return recipe.Settings{
			Defines: map[string]recipe.Literal{"N": {Kind: reflect.Int, Bits: 7}, "T": {Kind: reflect.String, Text: text}},
			Headers: map[string]string{"a.h": text}, Prelude: text, Flags: []string{"-" + text},
		}
	}
	r := recipe.Text(backend.OpenCLC, "k.cl", "body")
	r.Package.Path, r.Library, r.Own, r.Defaults = "example.com/k", true, settings("own"), settings("default")
	return r, export.Binary{Format: "fake 1", Key: [32]byte{1, 31: 2}, Code: []byte("code")}
}

// The file was encoded from the types of the first release, and must never change.
func TestEveryFieldSurvives(t *testing.T) {
	wantRecipe, wantBinary := full()
	for _, data := range [][]byte{rt.Must(os.ReadFile("testdata/version1.export")), rt.Must(export.Encode(full()))} {
		r, b, err := export.Decode(data)
		rt.OK(t, err)
		rt.Equal(t, "recipe", r, wantRecipe)
		rt.Equal(t, "binary", b, wantBinary)
	}
}

func TestDamageIsRefused(t *testing.T) {
	data := rt.Must(export.Encode(full()))
	for i := range data {
		_, _, err := export.Decode(data[:i])
		rt.Fails(t, err, errs.ErrArgument)

		changed, want := bytes.Clone(data), errs.ErrArgument
		if changed[i]++; i == len("lockstep program") {
			want = backend.ErrUnsupported // a later version
		}
		_, _, err = export.Decode(changed)
		rt.Fails(t, err, want)
	}
}
