package peers

import (
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed *.cu
var cudaFiles embed.FS

// A Toolkit builds the CUDA peers with nvcc. What it has built once it finds
// again without nvcc, on another machine too.
type Toolkit struct {
	Dir  string // where builds are kept
	Arch string // for nvcc's -arch
}

// A build is a source file, and the flags that it takes besides -O3.
type build struct {
	file  string
	flags []string
}

var (
	baselineBuilds = map[Arithmetic]build{
		Same:    {"baselines.cu", []string{"-cubin", "-fmad=false"}},
		Default: {"baselines.cu", []string{"-cubin"}},
	}
	cubBuild    = build{"cub.cu", []string{"-shared", "-Xcompiler=-fPIC"}}
	driverBuild = build{"driver.cu", []string{"-shared", "-Xcompiler=-fPIC", "-lcuda"}}
)

// BuildAll builds whatever is not built yet. It needs no GPU.
func (t Toolkit) BuildAll(ctx context.Context) error {
	for _, b := range []build{baselineBuilds[Same], baselineBuilds[Default], cubBuild, driverBuild} {
		if _, err := t.make(ctx, b); err != nil {
			return err
		}
	}
	return nil
}

// make returns the path of b's result.
func (t Toolkit) make(ctx context.Context, b build) (string, error) {
	source, err := cudaFiles.ReadFile(b.file)
	if err != nil {
		return "", err
	}
	flags := append([]string{"-O3", "-arch=" + t.Arch}, b.flags...)
	key := sha256.Sum256(fmt.Append(source, flags))
	path, err := filepath.Abs(filepath.Join(t.Dir, fmt.Sprintf("%s.%x", b.file, key[:8])))
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}

	input, output := path+".cu", path+".part"
	if err := errors.Join(os.MkdirAll(t.Dir, 0o700), os.WriteFile(input, source, 0o600)); err != nil {
		return "", err
	}
	if log, err := exec.CommandContext(ctx, "nvcc", append(flags, "-o", output, input)...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", b.file, err, log)
	}
	return path, os.Rename(output, path)
}
