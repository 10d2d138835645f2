package mpi

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// A Launcher is what the environment tells of the program that started this one.
type Launcher struct {
	variable  string   // that gave it away
	size      int      // of the job, or zero if it does not say
	libraries []string // that may go with it
}

// The libraries' names, for each ABI.
var openMPI, mpich, standard = func() (openMPI, mpich, standard []string) {
	if runtime.GOOS == "darwin" {
		return []string{"libmpi.40.dylib"}, []string{"libmpi.12.dylib"}, []string{"libmpi_abi.1.dylib"}
	}
	return []string{"libmpi.so.40"}, []string{"libmpi.so.12", "libmpich.so.12", "libmpi_cray.so.12"}, []string{"libmpi_abi.so.1", "libmpi_abi.so.0"}
}()

// FindLauncher returns the launcher of this process, or nil if it was started plainly.
func FindLauncher() *Launcher {
	hydra, pmix := slices.Concat(mpich, standard), slices.Concat(openMPI, standard, mpich)
	// Slurm comes last, since an mpiexec within a job starts its daemons as a step.
	for _, l := range []struct {
		variable, size string
		libraries      []string
	}{
		{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", slices.Concat(openMPI, standard)},
		{"PMIX_RANK", "", pmix},
		{"PMI_SIZE", "PMI_SIZE", slices.Concat(hydra, openMPI)},
		{"PMI_RANK", "", hydra},
		{"PMI_PORT", "", hydra},
		{"PALS_RANKID", "", hydra},
		{"MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", hydra},
		{"SLURM_STEP_NUM_TASKS", "SLURM_STEP_NUM_TASKS", pmix},
	} {
		size, _ := strconv.Atoi(os.Getenv(l.size))
		// A step of one task may be a shell, in which programs are started plainly.
		if os.Getenv(l.variable) != "" && (l.variable != "SLURM_STEP_NUM_TASKS" || size > 1) {
			return &Launcher{l.variable, size, l.libraries}
		}
	}
	return nil
}

// candidates lists the libraries to try. Those that were installed with the launcher
// come first, since another version may not understand it.
func (l *Launcher) candidates() (names []string) {
	if name := os.Getenv("LOCKSTEP_MPI"); name != "" {
		return []string{name}
	}
	programs := ancestors()
	if mpiexec, err := exec.LookPath("mpiexec"); err == nil {
		programs = append(programs, mpiexec)
	}
	dirs := []string{os.Getenv("OMPI_LIBDIR_LOC")}
	for _, program := range programs {
		dirs = append(dirs, filepath.Join(program, "..", "..", "lib"))
	}
	for _, dir := range dirs {
		for _, library := range l.libraries {
			path := filepath.Join(dir, library)
			if _, err := os.Stat(path); err == nil && filepath.IsAbs(path) && !slices.Contains(names, path) {
				names = append(names, path)
			}
		}
	}
	return append(names, l.libraries...)
}

// ancestors returns the programs that have started this one, the nearest first, as far as
// /proc tells. A script, a profiler or the go command may stand between it and the launcher.
func ancestors() (programs []string) {
	for pid := strconv.Itoa(os.Getppid()); ; {
		program, err := os.Readlink("/proc/" + pid + "/exe")
		status, _ := os.ReadFile("/proc/" + pid + "/status") // without it there is no parent
		_, parent, ok := strings.Cut(string(status), "\nPPid:\t")
		if err != nil || !ok {
			return programs
		}
		programs = append(programs, program)
		pid, _, _ = strings.Cut(parent, "\n")
	}
}

// checkSize makes sure that a library has joined the launcher's job. One that does not
// understand the launcher starts a job of its own in each process.
func (l *Launcher) checkSize(size int) bool {
	if l.size > 0 {
		return size == l.size
	}
	if tasks, _ := strconv.Atoi(os.Getenv("SLURM_STEP_NUM_TASKS")); size == 1 && tasks > 1 {
		return false
	}
	return !slices.ContainsFunc([]string{"PMIX_RANK", "PMI_RANK", "PMI_ID", "PALS_RANKID"}, func(variable string) bool {
		rank, _ := strconv.Atoi(os.Getenv(variable))
		return rank >= size
	})
}
