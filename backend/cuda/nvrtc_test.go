package cuda

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/testing/drivertest"
)

var kernelsInCUDA = backend.Source{Language: backend.CUDA, Name: "test.cu", Text: kernelsCUDA}

func needNVRTC(t *testing.T) *nvrtc {
	t.Helper()
	n, err := loadNVRTC()
	if err != nil {
		t.Skip(err)
	}
	return n
}

func TestKernelsInCUDA(t *testing.T) {
	needNVRTC(t)
	drivertest.Kernels(t, system, kernelsInCUDA)
}

func TestSource(t *testing.T) {
	needNVRTC(t)
	drivertest.C(t, system, backend.CUDA, "__global__ void k(unsigned *x)")
}

func TestVirtualArchitecture(t *testing.T) {
	needNVRTC(t)
	src := kernelsInCUDA
	src.Text = "#include <cuda_fp16.h>\n" + src.Text // from the toolkit
	src.Options = []string{"-arch=compute_75"}
	drivertest.Each(t, system, func(r *drivertest.Rig) { r.CheckAdd(r.Kernel(src, "add")) })
}

// NVRTC itself needs no GPU.
func TestCompile(t *testing.T) {
	n := needNVRTC(t)
	newest := int(n.archs[len(n.archs)-1])
	if cubin, _, log, err := n.compile(kernelsInCUDA, newest); err != nil || !bytes.HasPrefix(cubin, []byte("\x7fELF")) {
		t.Errorf("for a device that it knows: got %d bytes, %v, want a cubin\n%s", len(cubin), err, log)
	}
	if _, ptx, log, err := n.compile(kernelsInCUDA, newest+10); err != nil || !strings.Contains(ptx, ".entry add") {
		t.Errorf("for a newer device: got %q, %v, want PTX\n%s", ptx, err, log)
	}
	if _, _, _, err := n.compile(kernelsInCUDA, 20); !errors.Is(err, backend.ErrUnsupported) {
		t.Errorf("for an older device: got %v, want ErrUnsupported", err)
	}
}

func TestWindowsSearchesPath(t *testing.T) {
	const file = "nvrtc64_120_0.dll"
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, file), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Chdir(folder)
	t.Setenv("CUDA_PATH", t.TempDir())
	t.Setenv("PATH", "."+string(filepath.ListSeparator)+folder)
	want := []string{"nvrtc64_130_0.dll", file, filepath.Join(folder, file)}
	if got := nvrtcNames("windows"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
