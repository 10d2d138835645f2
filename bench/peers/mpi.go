package peers

import (
	"context"
	_ "embed" // for the source
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// The name of this file keeps the go command from asking for cgo.
//
//go:embed mpi.c.txt
var mpiSource string

// BuildMPI builds the C peer of package cluster in dir, with the mpicc beside a launcher.
func BuildMPI(ctx context.Context, mpiexec, dir string) (program string, err error) {
	program = filepath.Join(dir, "mpi-peer")
	cmd := exec.CommandContext(ctx, filepath.Join(filepath.Dir(mpiexec), "mpicc"), "-O2", "-x", "c", "-", "-o", program)
	cmd.Stdin, cmd.Env = strings.NewReader(mpiSource), append(os.Environ(), "MPICH_CC=cc", "OMPI_CC=cc")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("mpicc: %w: %s", err, out)
	}
	return program, nil
}
