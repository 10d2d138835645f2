package peers

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

// A Toolkit builds the CUDA peers with nvcc. What it has built once it finds
// again without nvcc, on another machine too.
type Toolkit struct {
	Dir  string // where builds are kept
	Arch string // for nvcc's -arch
}

// A build is the files that make one source, and the flags that it takes besides -O3.
type build struct{ files, flags []string }

var (
	cubBuild    = build{[]string{"cub.cu", "cub_segments.h"}, []string{"-shared", "-Xcompiler=-fPIC"}}
	driverBuild = build{[]string{"driver.cu"}, []string{"-shared", "-Xcompiler=-fPIC", "-lcuda"}}
)

func baselineBuild(src Source, a Arithmetic) build {
	if a == Same {
		return build{src.cuda, []string{"-cubin", "-fmad=false"}}
	}
	return build{src.cuda, []string{"-cubin"}}
}

func allBuilds() []build {
	return []build{cubBuild, driverBuild, baselineBuild(Twelve, Same), baselineBuild(Twelve, Default), baselineBuild(Suite, Same), baselineBuild(HeldOut, Same)}
}

// BuildAll builds whatever is not built yet, side by side. It needs no GPU.
func (t Toolkit) BuildAll(ctx context.Context) error {
	builds := allBuilds()
	errs := make([]error, len(builds))
	var wg sync.WaitGroup
	for i, b := range builds {
		wg.Go(func() { _, errs[i] = t.make(ctx, b) })
	}
	wg.Wait()
	return errors.Join(errs...)
}

// make returns the path of b's result.
func (t Toolkit) make(ctx context.Context, b build) (string, error) {
	file, source, err := concatenate(b.files)
	if err != nil {
		return "", err
	}
	flags := append([]string{"-O3", "-arch=" + t.Arch}, b.flags...)
	key := sha256.Sum256(fmt.Append(source, flags))
	path, err := filepath.Abs(filepath.Join(t.Dir, fmt.Sprintf("%s.%x", file, key[:8])))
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
		return "", fmt.Errorf("building %s: %w\n%s", file, err, log)
	}
	return path, os.Rename(output, path)
}
