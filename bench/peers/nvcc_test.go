package peers

import (
	"bytes"
	"testing"
)

// nvcc is given one file, in a folder that has none of the others.
func TestSourcesStandAlone(t *testing.T) {
	for _, b := range allBuilds() {
		_, source, err := concatenate(b.files)
		if err != nil {
			t.Fatal(err)
		}
		if bytes.Contains(source, []byte(`#include "`)) {
			t.Errorf("the source made of %v includes a file", b.files)
		}
	}
}
