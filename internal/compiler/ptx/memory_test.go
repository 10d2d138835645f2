package ptx_test

import (
	"regexp"
	"testing"
)

func TestConditionalLoadsGetTheirAddressesAhead(t *testing.T) {
	bare := regexp.MustCompile(`bra +\S+;\s+(\.loc.*\s+)*ld\.global`)
	code := ptxOf(t, 90, "for i := range n { if i&n > 0 { a += x[i] } }; x[2] = a")
	if !bare.MatchString(code) {
		t.Errorf("no load directly follows its branch in\n%s", code)
	}
}
