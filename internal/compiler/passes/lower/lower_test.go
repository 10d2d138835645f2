package lower

import (
	"testing"

	"github.com/lockstep-go/lockstep/internal/compiler/passes/passtest"
)

func TestPasses(t *testing.T) { passtest.Run(t, Passes...) }
