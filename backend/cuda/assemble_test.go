package cuda

import (
	"bytes"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// The assembler needs no device. A failure would go unseen elsewhere, since the linker takes over.
func TestAssembler(t *testing.T) {
	a, err := loadAssembler(openAssembler)
	if err != nil {
		t.Skip(err)
	}
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			runtime.LockOSThread() // as Build does
			defer runtime.UnlockOSThread()
			for _, wrong := range []string{"", strings.Replace(kernelsPTX, "ret;", "nonsense;", 1), strings.Replace(kernelsPTX, ".version 6.0", ".version 99.9", 1)} {
				if _, _, err := a.assemble(wrong, []string{"--gpu-name=sm_80"}); err == nil {
					t.Errorf("it took %.60q", wrong)
				}
			}
			cubin, log, err := a.assemble(kernelsPTX, []string{"--gpu-name=sm_80", "-O1", "-maxrregcount=32", "-lineinfo", "-v"})
			if err != nil || !bytes.HasPrefix(cubin, []byte("\x7fELF")) || !strings.Contains(log, "registers") {
				t.Errorf("got %.4q, the log %q and the error %v", cubin, log, err)
			}
		})
	}
	wg.Wait()
}
